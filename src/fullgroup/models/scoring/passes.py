"""The two ways to run a model over entries: as one prefix tree, or as a plain batch."""

from collections.abc import Callable, Sequence
from contextlib import nullcontext
from typing import Any, NamedTuple

import torch
from torch import Tensor

from fullgroup.models.scoring.budget import LARGEST_BUDGET, TOKEN_BUDGET
from fullgroup.models.scoring.logits import bare_model, log_probabilities
from fullgroup.models.scoring.masks import LazyMask, lazy_masks, tree_pattern
from fullgroup.models.scoring.tree import Entry, PackedTree


class PassLayout(NamedTuple):
    inputs: dict[str, Tensor]
    read: Tensor
    """The positions of a sequence whose logits are needed."""
    rows: Tensor
    """For each token of each reply, its row among those positions of one sequence after another."""


Reader = Callable[[Any, Sequence[Entry], PassLayout, int], Tensor]
"""Runs the model, within a budget, and takes from it what is wanted of these entries."""


def summed(model: Any, entries: Sequence[Entry], layout: PassLayout, budget: int) -> Tensor:
    """Each entry's summed log-probability."""
    targets = torch.tensor([token for entry in entries for token in entry.reply], device=layout.rows.device)
    by_token = log_probabilities(model, *layout, targets, logit_limit(layout, budget))
    by_entry = list(by_token.split([len(entry.reply) for entry in entries]))
    return torch.nn.utils.rnn.pad_sequence(by_entry, batch_first=True).sum(1)


def logit_limit(layout: PassLayout, budget: int) -> int:
    """The rows of logits that may exist at a time. A pass that a long sequence has stretched has few."""
    return 2 * budget if layout.inputs["input_ids"].numel() <= 2 * budget else max(budget // 8, 1)


def packed_pass(
    model: Any, entries: Sequence[Entry], budget: int = TOKEN_BUDGET, reader: Reader = summed
) -> Tensor:
    """One pass over the tree of these entries, which are in tree order."""
    pack = PackedTree.of(entries)
    weight = model.get_input_embeddings().weight
    tensor = lambda values: torch.tensor(values, device=weight.device)  # noqa: E731

    block = _attention_rows(len(pack.tokens), budget)
    pattern = tree_pattern(tensor(pack.ends), len(entries[0].fed), block)
    is_sdpa = bare_model(model).config._attn_implementation == "sdpa"
    lazy = is_sdpa and (block or (weight.is_cpu and pattern.is_sparse))
    inputs = {
        "input_ids": tensor([pack.tokens]),
        "position_ids": tensor([pack.positions]),
        "attention_mask": LazyMask(pattern, weight.dtype, weight.device)
        if lazy
        else pattern.dense(weight.dtype),
    }
    read, rows = tensor([node for nodes in pack.readers for node in nodes]).unique(return_inverse=True)
    return reader(model, entries, PassLayout(inputs, read, rows), budget)


def plain_pass(
    model: Any, entries: Sequence[Entry], budget: int = TOKEN_BUDGET, reader: Reader = summed
) -> Tensor:
    """The same for entries of one length, as an ordinary batch, which is exact for any causal model."""
    device = model.get_input_embeddings().weight.device
    tokens = torch.tensor([entry.tokens for entry in entries], device=device)
    # Counted from the end, since an adapter may put virtual tokens in front.
    read = torch.arange(-1 - max(len(entry.reply) for entry in entries), 0, device=device)
    rows = [
        end - back
        for end, entry in zip(range(len(read) - 1, len(entries) * len(read), len(read)), entries, strict=True)
        for back in range(len(entry.reply), 0, -1)
    ]
    inputs = {"input_ids": tokens, "attention_mask": torch.ones_like(tokens)}
    with lazy_masks(block) if (block := _attention_rows(tokens.shape[1], budget)) else nullcontext():
        return reader(model, entries, PassLayout(inputs, read, torch.tensor(rows, device=device)), budget)


def _attention_rows(length: int, budget: int) -> int:
    """The rows of a long pass's mask that exist at a time. 0 for a short pass, whose mask is made whole."""
    if length <= min(2 * budget, LARGEST_BUDGET):
        return 0
    return max(min(budget, LARGEST_BUDGET) // 8, 1)
