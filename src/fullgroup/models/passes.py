"""The two ways to run a model over entries: as one prefix tree, or as a plain batch."""

from collections.abc import Sequence
from inspect import signature
from typing import Any

import torch
from torch import Tensor

from fullgroup.models.recompute import without_dropout
from fullgroup.models.tree import Entry, Pack


def packed_pass(model: Any, entries: Sequence[Entry]) -> Tensor:
    """Each entry's summed log-probability, from one pass over their tree. Entries are in tree order."""
    pack = Pack.of(entries)
    weight = model.get_input_embeddings().weight
    tensor = lambda values: torch.tensor(values, device=weight.device)  # noqa: E731

    nodes = torch.arange(len(pack.tokens), device=weight.device)
    sees = (nodes[None, :] <= nodes[:, None]) & (nodes[:, None] < tensor(pack.ends)[None, :])
    mask = torch.zeros(sees.shape, dtype=weight.dtype, device=weight.device)
    mask.masked_fill_(~sees, torch.finfo(weight.dtype).min)

    read, rows = tensor([node for nodes in pack.readers for node in nodes]).unique(return_inverse=True)
    logits = _logits_at(
        model,
        read,
        input_ids=tensor([pack.tokens]),
        position_ids=tensor([pack.positions]),
        attention_mask=mask[None, None],
    )[0]
    targets = tensor([token for reply in pack.replies for token in reply])
    return _sum_by_entry(logits, rows, targets, [len(reply) for reply in pack.replies])


def plain_pass(model: Any, entries: Sequence[Entry]) -> Tensor:
    """The same for entries of one length, as an ordinary batch, which is exact for any causal model."""
    device = model.get_input_embeddings().weight.device
    first, length = min(entry.reply_start for entry in entries) - 1, len(entries[0].fed)
    fed = torch.tensor([entry.fed for entry in entries], device=device)
    read = torch.arange(first, length, device=device)
    logits = _logits_at(model, read, input_ids=fed, attention_mask=torch.ones_like(fed)).flatten(0, 1)
    rows = [
        index * len(read) + position - first
        for index, entry in enumerate(entries)
        for position in range(entry.reply_start - 1, length)
    ]
    replies = [entry.tokens[entry.reply_start :] for entry in entries]
    targets = [token for reply in replies for token in reply]
    return _sum_by_entry(logits, torch.tensor(rows), torch.tensor(targets), [len(reply) for reply in replies])


def bare_model(model: Any) -> Any:
    return model.get_base_model() if hasattr(model, "get_base_model") else model


def _logits_at(model: Any, read: Tensor, **inputs: Tensor) -> Tensor:
    with without_dropout(model):
        if "logits_to_keep" in signature(type(bare_model(model)).forward).parameters:
            return model(**inputs, use_cache=False, logits_to_keep=read).logits
        return model(**inputs, use_cache=False).logits[:, read]


def _sum_by_entry(logits: Tensor, rows: Tensor, targets: Tensor, lengths: list[int]) -> Tensor:
    precise = logits.to(torch.promote_types(logits.dtype, torch.float32))
    rows, targets = rows.to(logits.device), targets.to(logits.device)
    by_token = precise[rows, targets] - precise.logsumexp(-1)[rows]
    return torch.nn.utils.rnn.pad_sequence(list(by_token.split(lengths)), batch_first=True).sum(1)
