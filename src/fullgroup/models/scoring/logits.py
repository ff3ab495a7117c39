"""Tokens' log-probabilities from one pass, with a limit on the rows of logits that exist at a time."""

from collections.abc import Callable
from contextlib import nullcontext
from inspect import signature
from typing import Any
from weakref import WeakKeyDictionary

import torch
from torch import Tensor
from torch.utils.checkpoint import checkpoint

from fullgroup.models.hub import onednn
from fullgroup.models.scoring.adapter_scope import AdapterScope, adapter_scope
from fullgroup.models.scoring.recompute import scoring_mode

_returns_layer_output: WeakKeyDictionary[Any, bool] = WeakKeyDictionary()


def bare_model(model: Any) -> Any:
    return model.get_base_model() if hasattr(model, "get_base_model") else model


def log_probabilities(
    model: Any, inputs: dict[str, Tensor], read: Tensor, rows: Tensor, targets: Tensor, limit: int
) -> Tensor:
    """Of each target, at its row. The rows are the positions `read` of one sequence after another."""
    sequences, length = inputs["input_ids"].shape
    head = _detachable_head(model) if sequences * (len(read) if _selects(model) else length) > limit else None
    values, are_states = _at(model, inputs, read, head, 1)
    if not are_states:
        return _picked(values, rows, targets)
    token = inputs["input_ids"][:1, :1]
    return _in_blocks(lambda hidden: _logits_of(model, hidden, token), values, rows, targets, limit)


def whole_logits(model: Any, inputs: dict[str, Tensor], read: Tensor, rows: Tensor) -> Tensor:
    """Of the whole vocabulary, at these rows."""
    logits = _at(model, inputs, read, None, 0)[0]
    return logits[rows.to(logits.device)]


def sibling_logits(
    model: Any,
    inputs: dict[str, Tensor],
    read: Tensor,
    rows: Tensor,
    targets: Tensor,
    normalised: Tensor,
    limit: int,
) -> Tensor:
    """As `log_probabilities`, but targets that are not `normalised` may be off by a constant for each row.

    Those need only their own rows of the output layer.
    """
    if (head := output_layer(model)) is None:
        return log_probabilities(model, inputs, read, rows, targets, limit)
    states = _at(model, inputs, read, head, 0)[0].to(head.weight.device)
    rows, targets, normalised = (tensor.to(states.device) for tensor in (rows, targets, normalised))
    precise = torch.promote_types(states.dtype, torch.float32)
    values = states.new_zeros(len(rows), dtype=precise)
    if not normalised.all():
        used, at = rows[~normalised].unique(return_inverse=True)
        tokens, columns = targets[~normalised].unique(return_inverse=True)
        bias = None if head.bias is None else head.bias[tokens].to(precise)
        logits = torch.nn.functional.linear(states[used].to(precise), head.weight[tokens].to(precise), bias)
        values[~normalised] = logits[at, columns].to(precise)
    if normalised.any():
        used, at = rows[normalised].unique(return_inverse=True)
        hidden, wanted = states[used].to(head.weight.dtype), targets[normalised]
        fits = len(used) <= limit
        found = _picked(head(hidden), at, wanted) if fits else _in_blocks(head, hidden, at, wanted, limit)
        values[normalised] = found.to(precise)
    return values


def output_layer(model: Any) -> torch.nn.Linear | None:
    """The model's, if its logits are that layer's product and no more: no adapter, cap or scale."""
    head, bare = model.get_output_embeddings(), bare_model(model)
    if type(head) not in (torch.nn.Linear, onednn.Linear) or type(head.weight) is not torch.nn.Parameter:
        return None
    if head.weight.is_meta or adapter_scope(model) > AdapterScope.TOKEN:
        return None
    if bare not in _returns_layer_output:
        # Far from 0, where a cap is nearly the identity.
        marked = lambda _, __, out: torch.full_like(out, 64.0)  # noqa: E731
        token = torch.zeros(1, 1, dtype=torch.long, device=model.get_input_embeddings().weight.device)
        with head.register_forward_hook(marked), torch.no_grad():
            _returns_layer_output[bare] = bool((_logits(model, input_ids=token) == 64).all())
        torch.clear_autocast_cache()  # it holds weights that were cast without a gradient
    return head if _returns_layer_output[bare] else None


def _selects(model: Any) -> bool:
    return "logits_to_keep" in signature(type(bare_model(model)).forward).parameters


def _at(model: Any, inputs: dict[str, Tensor], read: Tensor, head: Any, spare: int) -> tuple[Tensor, bool]:
    """The rows' logits; or with a `head`, which then gets `spare` rows, the states that it would read."""
    keep, after = ({"logits_to_keep": read}, slice(None)) if _selects(model) else ({}, read)
    states: list[Tensor] = []

    def set_aside(_: Any, arguments: tuple[Tensor, ...]) -> Tensor:
        states.append(arguments[0])
        return arguments[0][:, :spare]

    with nullcontext() if head is None else head.register_forward_pre_hook(set_aside):
        logits = _logits(model, **inputs, **keep)
    return _rows_of(states[-1] if states else logits, after), bool(states)


def _in_blocks(
    logits_of: Callable[[Tensor], Tensor], states: Tensor, rows: Tensor, targets: Tensor, limit: int
) -> Tensor:
    def part(hidden: Tensor, rows: Tensor, targets: Tensor) -> Tensor:
        return _picked(logits_of(hidden), rows, targets)

    blocks, order = states.split(limit), rows.argsort()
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
    return None if hasattr(head, "base_layer") and adapter_scope(model) > AdapterScope.TOKEN else head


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
