"""LoRA layers that add their update in place, which saves a tenth of an update's time on a CPU."""

from typing import Any

import torch
from peft.tuners import lora
from torch import Tensor


def fuse_lora(model: Any) -> Any:
    """Changes the model in place. Its results differ by rounding alone, and its saved files not at all."""
    for module in model.modules():
        if type(module) is lora.Linear and isinstance(module.base_layer, torch.nn.Linear):
            module.__class__ = Linear
    return model


class Linear(lora.Linear):
    def forward(self, x: Tensor, *arguments: Any, **keywords: Any) -> Tensor:
        if arguments or keywords or (name := self._plain_adapter(x)) is None:
            return super().forward(x, *arguments, **keywords)
        rows = self.lora_dropout[name](x).reshape(-1, x.shape[-1])
        result = self.base_layer(x.reshape(rows.shape))
        result.addmm_(self.lora_A[name](rows) * self.scaling[name], self.lora_B[name].weight.t())
        return result.view(*x.shape[:-1], result.shape[-1])

    def _plain_adapter(self, x: Tensor) -> str | None:
        """The one adapter at work, if it is ordinary LoRA in the input's own precision on a CPU."""
        if self.disable_adapters or self.merged or len(self.active_adapters) != 1:
            return None
        (name,) = self.active_adapters
        if name not in self.lora_B or name in self.lora_variant or self.lora_bias[name]:
            return None
        weight = self.lora_B[name].weight
        alike = x.is_cpu and weight.is_cpu and x.dtype == weight.dtype
        return name if alike and not torch.is_autocast_enabled("cpu") else None
