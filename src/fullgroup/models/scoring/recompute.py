"""Bounds the memory of a pass that is longer than the token budget, by recomputing some of its layers."""

from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager
from typing import Any

import torch
from torch.utils.checkpoint import checkpoint
from transformers import GradientCheckpointingLayer

from fullgroup.models.scoring.adapter_scope import AdapterScope, adapter_scope


def recomputable_layers(model: Any) -> list[Any]:
    """None without gradients, under the model's own checkpointing, or under an adapter that allows none."""
    if not torch.is_grad_enabled() or adapter_scope(model) >= AdapterScope.SEQUENCE:
        return []
    layers = [module for module in model.modules() if isinstance(module, GradientCheckpointingLayer)]
    return [layer for layer in layers if not (layer.gradient_checkpointing and layer.training)]


@contextmanager
def keeping(model: Any, share: float) -> Iterator[None]:
    """Only this share of the layers keeps activations: the last ones, which the backward pass frees first."""
    layers = recomputable_layers(model) if share < 1 else []
    kept = max(int(share * len(layers)) - 1, 0)  # the layer that is being recomputed takes one place
    with ExitStack() as undo:
        for layer in layers[: len(layers) - kept]:
            # Accelerate puts a forward of its own on the layers of a model that is spread over devices.
            if "forward" in vars(layer):
                undo.callback(setattr, layer, "forward", layer.forward)
            else:
                undo.callback(delattr, layer, "forward")
            layer.forward = _recomputed(layer, layer.forward)
        yield


def _recomputed(layer: Any, forward: Callable[..., Any]) -> Callable[..., Any]:
    def run(*arguments: Any, **keywords: Any) -> Any:
        with without_dropout(layer):
            return forward(*arguments, **keywords)

    return lambda *arguments, **keywords: checkpoint(
        run, *arguments, use_reentrant=False, preserve_rng_state=False, **keywords
    )


@contextmanager
def without_dropout(model: Any) -> Iterator[None]:
    # Layers are checkpointed only in training mode, so whoever turns that on must zero the dropout rates.
    switch = model.training and not getattr(model, "is_gradient_checkpointing", False)
    if switch:
        model.eval()
    try:
        yield
    finally:
        if switch:
            model.train()


@contextmanager
def scoring_mode(model: Any) -> Iterator[None]:
    """No dropout, and no checkpointing of layers under an adapter whose part in them it would lose."""
    with ExitStack() as undo:
        for module in model.modules() if adapter_scope(model) >= AdapterScope.SEQUENCE else ():
            if vars(module).get("gradient_checkpointing"):
                undo.callback(setattr, module, "gradient_checkpointing", True)
                module.gradient_checkpointing = False
        with without_dropout(model):
            yield
