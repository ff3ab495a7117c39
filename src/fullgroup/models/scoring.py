"""Log-probabilities of whole menus. Training, sweeps and `text` reasoners all score through here."""

import logging
from collections.abc import Callable, Iterator, Sequence
from functools import cache
from itertools import groupby
from typing import Any

import torch
from torch import Tensor
from torch.utils.checkpoint import checkpoint

from fullgroup.errors import UserError
from fullgroup.models.budget import TOKEN_BUDGET as TOKEN_BUDGET
from fullgroup.models.budget import resolve_budget
from fullgroup.models.heap import keep_freed_memory
from fullgroup.models.passes import packed_pass, plain_pass
from fullgroup.models.probe import longest_packable
from fullgroup.models.prompts import require_fit
from fullgroup.models.recompute import keeping, recomputable_layers
from fullgroup.models.tree import Entry, Tokens, entries_of, in_tree_order, split_tree, tree_size

log = logging.getLogger(__name__)

Runner = Callable[[Any, Sequence[Entry]], Tensor]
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
    `token_budget` tokens, and the rest are recomputed on the way back.
    """
    token_budget = resolve_budget(model, token_budget)
    menus = _checked_entries(model, prompts, candidates)
    if not menus:
        return []
    if model.get_input_embeddings().weight.is_cpu:
        keep_freed_memory()
    passes = list(_plan_passes(model, [entry for menu in menus for entry in menu], token_budget))

    def score(run: Runner, entries: Sequence[Entry]) -> Tensor:
        tokens = tree_size(entries) if run is packed_pass else len(entries) * len(entries[0].fed)
        with keeping(model, token_budget / tokens):
            return run(model, entries)

    scores = [
        # The last pass keeps its graph, since the backward pass reaches and frees it first.
        checkpoint(score, run, entries, use_reentrant=False, preserve_rng_state=False)
        if torch.is_grad_enabled() and index < len(passes) - 1
        else score(run, entries)
        for index, (run, entries) in enumerate(passes)
    ]
    place = {entry: index for index, entry in enumerate(entry for _, entries in passes for entry in entries)}
    ordered = torch.cat(scores)[[place[entry] for menu in menus for entry in menu]]
    return list(ordered.split([len(menu) for menu in menus]))


def _plan_passes(model: Any, entries: list[Entry], budget: int) -> Iterator[Pass]:
    limit = longest_packable(model)
    ordered = in_tree_order(entries)
    packable = [entry for entry in ordered if len(entry.fed) <= limit]
    # Recomputing some layers of one pass costs less than recomputing a pass, until attention outgrows it.
    whole = budget < tree_size(packable) <= 2 * budget and recomputable_layers(model)
    for run in [packable] if whole else split_tree(packable, budget):
        yield packed_pass, run
    rest = sorted((entry for entry in ordered if len(entry.fed) > limit), key=lambda entry: len(entry.fed))
    if rest and limit:
        _note_window(limit)
    for length, group in groupby(rest, key=lambda entry: len(entry.fed)):
        alike, size = list(group), max(1, budget // length)
        for start in range(0, len(alike), size):
            yield plain_pass, alike[start : start + size]


@cache
def _note_window(limit: float) -> None:
    log.warning(
        "sequences beyond the model's window of %d tokens are scored on their own, which is slower", limit
    )


def _checked_entries(
    model: Any, prompts: Sequence[Tokens], candidates: Sequence[Sequence[Tokens]]
) -> list[list[Entry]]:
    if len(prompts) != len(candidates):
        raise UserError(f"there are {len(prompts)} prompts but {len(candidates)} menus")
    menus = []
    for index, (prompt, menu) in enumerate(zip(prompts, candidates, strict=True)):
        if any(isinstance(part, str) for part in (prompt, *menu)):
            raise UserError(f"prompt {index} or its menu is text; give token ids, or use rank_candidates")
        if not len(prompt):
            raise UserError(f"prompt {index} is empty")
        if not len(menu):
            raise UserError(f"prompt {index} has no candidates")
        if empty := [position for position, candidate in enumerate(menu) if not len(candidate)]:
            raise UserError(f"candidate {empty[0]} of prompt {index} is empty")
        require_fit(model.config, len(prompt) + max(map(len, menu)))
        menus.append(entries_of(_as_list(prompt), [_as_list(candidate) for candidate in menu]))
    return menus


def _as_list(tokens: Any) -> Tokens:
    return tokens.tolist() if hasattr(tokens, "tolist") else tokens
