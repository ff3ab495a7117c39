"""Keeps a small update from being rounded away in half precision."""

from collections.abc import Callable

import torch
from torch import Tensor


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
