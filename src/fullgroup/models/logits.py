"""Tokens' log-probabilities from one pass, with a limit on the rows of logits that exist at a time."""

from contextlib import nullcontext
from inspect import signature
from typing import Any

import torch
from torch import Tensor
from torch.utils.checkpoint import checkpoint

from fullgroup.models.reach import Reach, reach
from fullgroup.models.recompute import scoring_mode


def bare_model(model: Any) -> Any:
    return model.get_base_model() if hasattr(model, "get_base_model") else model


def log_probabilities(
    model: Any, inputs: dict[str, Tensor], read: Tensor, rows: Tensor, targets: Tensor, limit: int
) -> Tensor:
    """Of each target, at its row. The rows are the positions `read` of one sequence after another."""
    selects = "logits_to_keep" in signature(type(bare_model(model)).forward).parameters
    keep, after = ({"logits_to_keep": read}, slice(None)) if selects else ({}, read)
    sequences, length = inputs["input_ids"].shape
    head = _detachable_head(model) if sequences * (len(read) if selects else length) > limit else None
    states: list[Tensor] = []

    def set_aside(_: Any, arguments: tuple[Tensor, ...]) -> Tensor:
        states.append(arguments[0])
        return arguments[0][:, :1]

    with nullcontext() if head is None else head.register_forward_pre_hook(set_aside):
        logits = _logits(model, **inputs, **keep)
    if not states:
        return _picked(_rows_of(logits, after), rows, targets)

    def part(hidden: Tensor, rows: Tensor, targets: Tensor) -> Tensor:
        return _picked(_logits_of(model, hidden, inputs["input_ids"][:1, :1]), rows, targets)

    blocks, order = _rows_of(states.pop(), after).split(limit), rows.argsort()
    found = [
        checkpoint(part, hidden, rows[mine] % limit, targets[mine], use_reentrant=False)
        for hidden, mine in zip(
            blocks, order.split((rows // limit).bincount(minlength=len(blocks)).tolist()), strict=True
        )
    ]
    return torch.cat(found)[order.argsort().to(found[0].device)]


def _detachable_head(model: Any) -> Any:
    """The output layer, unless an adapter on it needs the whole sequence."""
    head = model.get_output_embeddings()
    return None if hasattr(head, "base_layer") and reach(model) > Reach.TOKEN else head


def _logits_of(model: Any, hidden: Tensor, token: Tensor) -> Tensor:
    """Runs the model on one token, and gives its output layer these states in that token's place.

    The layer alone would leave out what a model does to its logits afterwards, such as a cap or a scale.
    """
    differentiable = torch.is_grad_enabled()

    def substitute(*_: Any) -> Tensor:
        torch.set_grad_enabled(differentiable)
        return hidden[None]

    with model.get_output_embeddings().register_forward_pre_hook(substitute), torch.no_grad():
        logits = _logits(model, input_ids=token)
    return logits[0]


def _logits(model: Any, **inputs: Tensor) -> Tensor:
    with scoring_mode(model):
        return model(**inputs, use_cache=False).logits


def _rows_of(values: Tensor, positions: Tensor | slice) -> Tensor:
    positions = positions.to(values.device) if isinstance(positions, Tensor) else positions
    return values[:, positions].flatten(0, 1)


def _picked(logits: Tensor, rows: Tensor, targets: Tensor) -> Tensor:
    precise = logits.to(torch.promote_types(logits.dtype, torch.float32))
    rows, targets = rows.to(logits.device), targets.to(logits.device)
    return precise[rows, targets] - precise.logsumexp(-1)[rows]
