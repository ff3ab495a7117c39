"""The share of a trained change that is left in half precision: its projection on the exact change."""

from collections.abc import Iterable
from contextlib import ExitStack
from statistics import fmean
from typing import Any

import torch
from torch import Tensor

ENOUGH = 0.8
_PROBE_TOKENS, _COMMON_TOKENS = 32, 5000


def kept_in_weights(changes: Iterable[tuple[Tensor, Tensor]], dtype: torch.dtype) -> float:
    """When weights are stored in `dtype`. Each pair is a weight before and after."""
    return _mean(_share(new.to(dtype).float() - old.to(dtype).float(), new - old) for old, new in changes)


@torch.no_grad()
def kept_by_vllm(model: Any, dtype: torch.dtype) -> float:
    """When each LoRA layer adds its update to an output that is already rounded, as vLLM's kernel does."""
    shares: list[float | None] = []

    def measure(layer: Any, given: tuple[Tensor, ...]) -> None:
        (name,), rounded = layer.active_adapters, layer.base_layer(given[0]).to(dtype)
        down, up = layer.lora_A[name].weight.float(), layer.lora_B[name].weight.float()
        update = given[0].float() @ down.T @ up.T * layer.scaling[name]
        shares.append(_share((rounded + update.to(dtype)).float() - rounded.float(), update))

    embedding = model.get_input_embeddings().weight
    probe = torch.linspace(1, min(len(embedding), _COMMON_TOKENS) - 1, _PROBE_TOKENS).long()
    with ExitStack() as hooks:
        for layer in model.modules():
            if (
                len(getattr(layer, "lora_B", ()))
                and hasattr(layer, "base_layer")
                and not hasattr(layer, "parameter_name")
            ):
                hooks.enter_context(layer.register_forward_pre_hook(measure))
        model(input_ids=probe[None].to(embedding.device), use_cache=False)
    return _mean(shares)


def _share(kept: Tensor, exact: Tensor) -> float | None:
    size = exact.square().sum()
    return float((kept * exact).sum() / size) if size else None


def _mean(shares: Iterable[float | None]) -> float:
    """Over the layers that changed."""
    return fmean([share for share in shares if share is not None] or [1])
