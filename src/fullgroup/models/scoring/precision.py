"""Keeps a small update from being rounded away in half precision, and tells when an adapter has no effect."""

import warnings
from collections.abc import Callable, Sequence
from typing import Any

import torch
from torch import Tensor

from fullgroup.models.scoring.candidates import score_candidates
from fullgroup.models.scoring.tree import Tokens

_MENUS, _CANDIDATES = 4, 16


def half_precision(x: Tensor, layer: torch.nn.Linear) -> torch.dtype | None:
    """The 16-bit type in which this layer multiplies this input, if it does."""
    device = x.device.type
    dtype = torch.get_autocast_dtype(device) if torch.is_autocast_enabled(device) else layer.weight.dtype
    return dtype if dtype.itemsize == 2 else None


def linear_plus(x: Tensor, layer: torch.nn.Linear, update: Callable[[Tensor], Tensor]) -> Tensor:
    """`layer(x) + update(x)` in half precision, summed in the product's float32 accumulator.

    The layer's own output is already rounded, so adding less than half its last digit would never change it.
    """
    with torch.autocast(x.device.type, dtype := half_precision(x, layer)):
        rows = x.reshape(-1, x.shape[-1]).to(dtype)
        result = update(rows).addmm_(rows, layer.weight.to(dtype).t())
    if layer.bias is not None:
        result = result + layer.bias.to(dtype)
    return result.view(*x.shape[:-1], result.shape[-1])


@torch.no_grad()
def warn_if_adapter_changes_nothing(
    model: Any,
    prompts: Sequence[Tokens],
    candidates: Sequence[Sequence[Tokens]],
    token_budget: int | None = None,
) -> bool:
    """Scores a few of these menus with and without the adapter, and says whether it warned.

    A model that is not PEFT's has no adapter to turn off, and is let be.
    """
    if not hasattr(model, "disable_adapter") or not len(prompts):
        return False
    menus = [menu[:_CANDIDATES] for menu in candidates[:_MENUS]]
    adapted = torch.cat(score_candidates(model, prompts[:_MENUS], menus, token_budget))
    with model.disable_adapter():
        base = torch.cat(score_candidates(model, prompts[:_MENUS], menus, token_budget))
    if unchanged := torch.allclose(adapted, base, rtol=2e-7, atol=0):
        warnings.warn(
            f"the trained adapter changes none of {len(base)} scores. Check that the rewards differ within a "
            f"menu; if they do, raise the learning rate, since the update is too small for {model.dtype}",
            stacklevel=3,
        )
    return unchanged
