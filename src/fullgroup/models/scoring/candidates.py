"""Log-probabilities of whole menus. Training, sweeps and `text` reasoners all score through here."""

import logging
from collections.abc import Callable, Iterator, Sequence
from functools import cache
from itertools import groupby
from typing import Any

import torch
from torch import Tensor
from torch.utils.checkpoint import checkpoint

from fullgroup.models.hub.devices import avoid_cudnn_attention
from fullgroup.models.scoring.adapter_scope import AdapterScope, adapter_scope, methods
from fullgroup.models.scoring.budget import resolve_budget
from fullgroup.models.scoring.heap import keep_freed_memory
from fullgroup.models.scoring.passes import Reader, packed_pass, plain_pass, summed
from fullgroup.models.scoring.probe import longest_packable
from fullgroup.models.scoring.recompute import keeping, recomputable_layers
from fullgroup.models.scoring.token_ids import as_list, require_menus
from fullgroup.models.scoring.tree import (
    Entry,
    Prefix,
    Tokens,
    entries_of,
    in_tree_order,
    split_tree,
    tree_size,
)

log = logging.getLogger(__name__)

_PLANNED_TOKENS = 2**20
"""Menus are planned together up to this many tokens, so a data set's entries never all exist at once."""
_TOKENS_AN_ENTRY = 16
"""What an entry itself takes, beside its reply."""

Runner = Callable[[Any, Sequence[Entry], int, Reader], Tensor]
Pass = tuple[Runner, Sequence[Entry]]


def score_candidates(
    model: Any,
    prompts: Sequence[Tokens],
    candidates: Sequence[Sequence[Tokens]],
    token_budget: int | None = None,
) -> list[Tensor]:
    """For each prompt, the summed log-probability of each of its candidates. Differentiable.

    Everything is token ids, and nothing is appended: include an end token if it should count. Tokens that
    sequences share are computed once. With gradients on, the activations that are kept are those of about
    `token_budget` tokens, and the rest are recomputed on the way back. Left out, it is sized by device.
    """
    budget = prepare(model, prompts, candidates, token_budget)
    scores: list[Tensor] = []
    for menus in batches(prompts, candidates):
        entries = [entry for menu in menus for entry in menu]
        found, order = run_passes(model, entries, budget, len(scores) + len(menus) == len(prompts), summed)
        place = {entry: index for index, entry in enumerate(order)}
        scores += found[[place[entry] for entry in entries]].split([len(menu) for menu in menus])
    return scores


def prepare(
    model: Any, prompts: Sequence[Tokens], candidates: Sequence[Sequence[Tokens]], token_budget: int | None
) -> int:
    """Checks the tokens, readies the model, and gives the budget."""
    budget = resolve_budget(model, token_budget)
    require_menus(model, prompts, candidates)
    keep_small_updates(model)
    if model.get_input_embeddings().weight.is_cpu:
        keep_freed_memory()
    avoid_cudnn_attention()
    return budget


def keep_small_updates(model: Any) -> Any:
    """Gives a half-precision model LoRA layers that do not round their update away. Changes it in place."""
    if methods(model) and model.get_input_embeddings().weight.element_size() == 2:
        from fullgroup.models.scoring.lora import fuse_lora  # only a model with an adapter needs PEFT

        fuse_lora(model)
    return model


def batches(prompts: Sequence[Tokens], candidates: Sequence[Sequence[Tokens]]) -> Iterator[list[list[Entry]]]:
    menus: list[list[Entry]] = []
    known: dict[Prefix, Prefix] = {}
    size = 0
    for given, menu in zip(prompts, candidates, strict=True):
        if size > _PLANNED_TOKENS:
            yield menus
            menus, known, size = [], {}, 0
        prompt = Prefix(map(int, as_list(given)))
        size += (prompt not in known) * len(prompt) + sum(map(len, menu)) + _TOKENS_AN_ENTRY * len(menu)
        replies = [tuple(map(int, as_list(candidate))) for candidate in menu]
        menus.append(entries_of(known.setdefault(prompt, prompt), replies))
    if menus:
        yield menus


def run_passes(
    model: Any, entries: list[Entry], budget: int, last: bool, reader: Reader
) -> tuple[Tensor, list[Entry]]:
    """What the reader takes from each distinct entry, end to end, and the order of those entries."""
    passes = list(_plan_passes(model, entries, budget))

    def score(run: Runner, entries: Sequence[Entry]) -> Tensor:
        tokens = tree_size(entries) if run is packed_pass else len(entries) * entries[0].size
        with keeping(model, budget / tokens):
            return run(model, entries, budget, reader)

    # The last pass of all keeps its graph, since the backward pass reaches and frees it first.
    recomputed = len(passes) - last if torch.is_grad_enabled() else 0
    scores = [
        checkpoint(score, *each, use_reentrant=False, preserve_rng_state=False)
        if index < recomputed
        else score(*each)
        for index, each in enumerate(passes)
    ]
    return torch.cat(scores), [entry for _, entries in passes for entry in entries]


def _plan_passes(model: Any, entries: list[Entry], budget: int) -> Iterator[Pass]:
    limit = longest_packable(model)
    ordered = in_tree_order(entries)
    packable = [entry for entry in ordered if entry.size <= limit]
    # Recomputing some layers of one pass costs less than recomputing a pass, until attention outgrows it.
    whole = torch.is_grad_enabled() and budget < tree_size(packable) <= 2 * budget
    for run in [packable] if whole and recomputable_layers(model) else split_tree(packable, budget):
        yield packed_pass, run
    rest = sorted((entry for entry in ordered if entry.size > limit), key=lambda entry: entry.size)
    if rest and limit:
        _note_window(limit)
    for length, group in groupby(rest, key=lambda entry: entry.size):
        alike, size = (
            list(group),
            1 if adapter_scope(model) is AdapterScope.BATCH else max(1, budget // length),
        )
        for start in range(0, len(alike), size):
            yield plain_pass, alike[start : start + size]


@cache
def _note_window(limit: float) -> None:
    log.warning(
        "sequences beyond the model's window of %d tokens are scored on their own, which is slower", limit
    )
