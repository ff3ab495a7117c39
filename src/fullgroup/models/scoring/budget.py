"""How many tokens one pass takes, when the user has not said."""

from collections import Counter
from typing import Any

import torch

from fullgroup.errors import UserError

TOKEN_BUDGET = 1024
"""On a CPU."""
LARGEST_BUDGET = 4096
"""On a GPU. Attention under a tree's mask is quadratic in a pass's length, so more gains nothing."""
_STEP = 256
_SHARE = 0.6
"""Of the memory that the weights leave. The rest is for the allocator, the backward pass and the driver."""


def resolve_budget(model: Any, budget: int | None) -> int:
    """The given budget, or one sized by device. With gradients on, it leaves room for a backward pass."""
    if budget is not None:
        if budget < 1:
            raise UserError(f"token_budget must be positive, got {budget}")
        return budget
    if not any(parameter.is_cuda for parameter in model.parameters()):
        return TOKEN_BUDGET
    # The whole memory and not what is free, so that every process and every resumed run packs alike.
    return min(
        budget_within(model, torch.cuda.get_device_properties(device).total_memory - taken)
        for device, taken in fixed_bytes(model).items()
        if device.type == "cuda"
    )


def fixed_bytes(model: Any) -> Counter[torch.device]:
    """On each device: the weights, and the gradient and Adam's two moments of those that are trained."""
    taken: Counter[torch.device] = Counter()
    for parameter in model.parameters():
        copies = 4 if parameter.requires_grad and torch.is_grad_enabled() else 1
        taken[parameter.device] += copies * parameter.numel() * parameter.element_size()
    return taken


def budget_within(model: Any, room: int) -> int:
    tokens = int(_SHARE * room / bytes_per_token(model))
    return min(max(tokens // _STEP * _STEP, _STEP), LARGEST_BUDGET)


def bytes_per_token(model: Any) -> int:
    """An upper estimate for a gated transformer with float32 LoRA on every linear layer."""
    config = model.config.get_text_config()
    vocabulary, hidden = model.get_input_embeddings().weight.shape
    wide = getattr(config, "intermediate_size", None)
    wide = wide if isinstance(wide, int) else 4 * hidden
    size = model.get_input_embeddings().weight.element_size()
    layer = (32 + 6 * size) * hidden + (4 + 3 * size) * wide
    layers = getattr(config, "num_hidden_layers", 32) if torch.is_grad_enabled() else 2
    return layers * layer + (12 + size) * vocabulary
