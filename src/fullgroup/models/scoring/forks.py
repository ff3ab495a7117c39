"""Logits at a menu's forks. Only the paths that lead to one are fed, and only its children are read."""

from collections.abc import Collection, Iterator, Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property, partial
from typing import Any, NamedTuple

import torch
from torch import Tensor

from fullgroup.models.scoring.candidates import batches, prepare, run_passes
from fullgroup.models.scoring.logits import sibling_logits
from fullgroup.models.scoring.menu_tree import MenuLogits, MenuTree
from fullgroup.models.scoring.passes import PassLayout, logit_limit
from fullgroup.models.scoring.tree import Entry, Tokens


@dataclass(frozen=True)
class ForkQuery:
    prompt: Tokens
    tree: MenuTree
    normalised: Collection[int] = ()
    """Nodes, forks or not, that need log-probabilities, and so the whole vocabulary."""

    @cached_property
    def stems(self) -> dict[tuple[int, ...], list[int]]:
        return self.tree.stems({*self.tree.forks, *self.normalised} or {0})


class _Read(NamedTuple):
    depth: int
    children: tuple[int, ...]
    normalised: bool


def score_forks(
    model: Any, queries: Sequence[ForkQuery], token_budget: int | None = None
) -> list[MenuLogits]:
    """Differentiable, within the same memory as `score_candidates`."""
    prompts = [query.prompt for query in queries]
    budget = prepare(model, prompts, [query.tree.entries for query in queries], token_budget)
    found: list[MenuLogits] = []
    for stems in batches(prompts, [list(query.stems) for query in queries]):
        stop = len(found) + len(stems)
        found += _score(model, queries[len(found) : stop], stems, budget, last=stop == len(queries))
    return found


def fork_logits(
    model: Any, prompts: Sequence[Tokens], menus: Sequence[Sequence[Tokens]], token_budget: int | None
) -> list[MenuLogits]:
    """At the forks alone, which is all that choosing needs."""
    queries = [ForkQuery(prompt, MenuTree.of(menu)) for prompt, menu in zip(prompts, menus, strict=True)]
    return score_forks(model, queries, token_budget)


def _score(
    model: Any, queries: Sequence[ForkQuery], stems: list[list[Entry]], budget: int, last: bool
) -> Iterator[MenuLogits]:
    wanted: dict[Entry, dict[_Read, int]] = {}
    """Where each read's values start in the result."""
    asked = [list(_reads(query, own)) for query, own in zip(queries, stems, strict=True)]
    for _, stem, read in (each for own in asked for each in own):
        wanted.setdefault(stem, {})[read] = 0
    values, order = run_passes(model, list(wanted), budget, last, partial(_read, wanted))
    size = 0
    for stem in order:
        for read in wanted[stem]:
            wanted[stem][read], size = size, size + len(read.children)
    values = torch.nn.functional.pad(values, (0, 1))
    for query, own in zip(queries, asked, strict=True):
        edges, sources = query.tree.first_edges, [size] * query.tree.first_edges[-1]
        for node, stem, read in own:
            start = wanted[stem][read]
            sources[edges[node] : edges[node + 1]] = range(start, start + len(read.children))
        yield MenuLogits(query.tree, values[sources])


def _reads(query: ForkQuery, stems: list[Entry]) -> Iterator[tuple[int, Entry, _Read]]:
    tree, normalised = query.tree, set(query.normalised)
    for stem, nodes in zip(stems, query.stems.values(), strict=True):
        for node in nodes:
            yield node, stem, _Read(tree.places[node][1], tree.children[node], node in normalised)


def _read(
    wanted: Mapping[Entry, Collection[_Read]],
    model: Any,
    stems: Sequence[Entry],
    layout: PassLayout,
    budget: int,
) -> Tensor:
    edges, start = [], 0
    for stem in stems:
        edges += [(start + r.depth, child, r.normalised) for r in wanted[stem] for child in r.children]
        start += len(stem.reply)
    tokens, targets, normalised = torch.tensor(edges, device=layout.rows.device).unbind(1)
    read, rows = layout.read, layout.rows[tokens]
    if len(layout.inputs["input_ids"]) == 1:
        read, rows = read[rows].unique(return_inverse=True)
    limit = logit_limit(layout, budget)
    return sibling_logits(model, layout.inputs, read, rows, targets, normalised.bool(), limit)
