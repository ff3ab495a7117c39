"""Frozen float32 layers through oneDNN on AMD processors, where PyTorch's MKL leaves AVX-512 unused."""

from functools import cache
from pathlib import Path
from typing import Any

import torch
from torch import Tensor

# Below this, a product is bound by memory and gains nothing, unless it is as wide as an output layer.
_FEWEST_ROWS, _WIDE = 16, 2**14


def speed_up(model: Any) -> Any:
    """Changes the model in place, where that pays. Its results differ by rounding alone."""
    if model.device.type == "cpu" and model.dtype == torch.float32 and _pays():
        for module in model.modules():
            if type(module) is torch.nn.Linear:
                module.__class__ = Linear
    return model


@cache
def _pays() -> bool:
    description = Path("/proc/cpuinfo")
    amd = description.exists() and "AuthenticAMD" in description.read_text()
    return (
        amd and torch.backends.mkldnn.is_available() and torch.backends.cpu.get_cpu_capability() == "AVX512"
    )


class Linear(torch.nn.Linear):
    def forward(self, input: Tensor) -> Tensor:
        trained = torch.is_grad_enabled() and any(
            p.requires_grad for p in self._parameters.values() if p is not None
        )
        plain = input.is_cpu and input.dtype == self.weight.dtype == torch.float32
        few = input[..., 0].numel() < (1 if self.out_features >= _WIDE else _FEWEST_ROWS)
        if trained or not plain or torch.is_autocast_enabled("cpu") or few:
            return super().forward(input)
        return _FrozenProduct.apply(input, self.weight, self.bias)


def _product(input: Tensor, weight: Tensor, bias: Tensor | None) -> Tensor:
    return torch.ops.mkldnn._linear_pointwise(input.contiguous(), weight, bias, "none", [], "")


class _FrozenProduct(torch.autograd.Function):
    @staticmethod
    def forward(context: Any, input: Tensor, weight: Tensor, bias: Tensor | None) -> Tensor:
        context.weight = weight
        return _product(input, weight, bias)

    @staticmethod
    def backward(context: Any, gradient: Tensor) -> tuple[Tensor, None, None]:
        return _product(gradient, context.weight.t(), None), None, None
