"""Trained weights are float32. In 16 bits most updates are less than half of a weight's last digit."""

from functools import partial
from typing import Any

import torch
from torch.utils._pytree import tree_map_only


def with_float32_weights(model: Any, autocast: bool) -> Any:
    """Changes the model in place. Frozen layers stay in half precision where they can."""
    halves = [weight for weight in model.parameters() if weight.dtype in (torch.bfloat16, torch.float16)]
    if not (trained := {id(weight) for weight in halves if weight.requires_grad}):
        return model
    # Attention's mask takes the embedding's dtype, and only autocast would bring it to that of the layers.
    needs_all = not autocast and id(model.get_input_embeddings().weight) in trained
    if len(trained) == len(halves) or (needs_all and not getattr(model, "is_quantized", False)):
        return model.float()
    half = halves[0].dtype
    for layer in model.modules():
        own = list(layer.parameters(recurse=False))
        if any(id(weight) in trained for weight in own):
            for weight in filter(torch.is_floating_point, own):
                weight.data = weight.data.float()
            layer.register_forward_pre_hook(partial(_cast, torch.float32))
            layer.register_forward_hook(partial(_cast, half))
    return model


def _cast(dtype: torch.dtype, *hooked: Any) -> Any:
    """A hook's last argument is the layer's inputs before it runs, and its output after."""
    return tree_map_only(torch.Tensor, lambda x: x.to(dtype) if x.is_floating_point() else x, hooked[-1])
