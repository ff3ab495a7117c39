"""LoRA layers that add their update inside a product: faster on a CPU, and not lost in half precision."""

from typing import Any

import torch
from peft.tuners import lora
from torch import Tensor

from fullgroup.models.hub import onednn
from fullgroup.models.scoring.precision import half_precision, linear_plus


def fuse_lora(model: Any) -> Any:
    """Changes the model in place. Its results differ by rounding alone, and its saved files not at all."""
    for module in model.modules():
        if type(module) is lora.Linear and isinstance(module.base_layer, torch.nn.Linear):
            module.__class__ = Linear
    return model


class Linear(lora.Linear):
    def forward(self, x: Tensor, *arguments: Any, **keywords: Any) -> Tensor:
        if arguments or keywords or (name := self._plain_adapter()) is None:
            return super().forward(x, *arguments, **keywords)
        if half_precision(x, self.base_layer):
            if _holds_weight(self.base_layer, x):
                return linear_plus(x, self.base_layer, lambda rows: self._update(name, rows))
        elif x.is_cpu and not self.disable_adapters:
            weight = self.lora_B[name].weight
            if weight.is_cpu and x.dtype == weight.dtype:
                result = self.base_layer(rows := x.reshape(-1, x.shape[-1]))
                result.addmm_(self._down(name, rows), weight.t())
                return result.view(*x.shape[:-1], result.shape[-1])
        return super().forward(x)

    def _down(self, name: str, rows: Tensor) -> Tensor:
        return self.lora_A[name](self.lora_dropout[name](rows)) * self.scaling[name]

    def _update(self, name: str, rows: Tensor) -> Tensor:
        # An adapter that is off rounds like one that is zero, so that the two can be compared.
        if self.disable_adapters:
            return rows.new_zeros(len(rows), self.out_features)
        return self.lora_B[name](self._down(name, rows))

    def _plain_adapter(self) -> str | None:
        """The one active adapter, if it is ordinary LoRA."""
        if self.merged or len(self.active_adapters) != 1:
            return None
        (name,) = self.active_adapters
        ordinary = name in self.lora_B and name not in self.lora_variant and not self.lora_bias[name]
        return name if ordinary else None


def _holds_weight(layer: Any, x: Tensor) -> bool:
    """Not if it is quantised, sharded or offloaded: only its own forward can use its weight."""
    weight = layer.weight
    ordinary = type(layer) in (torch.nn.Linear, onednn.Linear) and type(weight) is torch.nn.Parameter
    return ordinary and weight.dim() == 2 and weight.device == x.device
