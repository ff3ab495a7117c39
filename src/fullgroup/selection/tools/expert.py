"""Labels a sequence by a vote of its nearest references."""

from collections.abc import Callable
from functools import cache, partial
from itertools import product

import numpy as np

from fullgroup.config.tools import Expert
from fullgroup.parts import load_part
from fullgroup.selection.dna import count_words
from fullgroup.selection.tools.base import Finding, Query, Tool, ToolContext

Embed = Callable[[list[str]], np.ndarray]


def kmer_frequencies(sequences: list[str], k: int) -> np.ndarray:
    words = ["".join(bases) for bases in product("ACGT", repeat=k)]
    counted = (count_words(sequence, k) for sequence in sequences)
    counts = np.array([[found[word] for word in words] for found in counted], dtype=float)
    return counts / np.maximum(counts.sum(axis=1, keepdims=True), 1)


class Neighbours:
    """Cosine k-nearest neighbours, each weighted by the inverse of its distance."""

    def __init__(self, references: list[tuple[str, str]], embed: Embed, k: int) -> None:
        self._embed, self.k = embed, min(k, len(references))
        self._labels = [label for _, label in references]
        self._points = self._unit([sequence for sequence, _ in references])

    def _unit(self, sequences: list[str]) -> np.ndarray:
        points = np.asarray(self._embed(sequences), dtype=float)
        return points / np.maximum(np.linalg.norm(points, axis=1, keepdims=True), 1e-12)

    def vote(self, sequence: str) -> dict[str, float]:
        """Each label's share, largest first; nothing for a sequence that has no embedding."""
        if not (point := self._unit([sequence])[0]).any():
            return {}
        # Rounded, so that ties fall the same way with every linear algebra library.
        distances = np.maximum(1 - self._points @ point, 1e-9).round(12)
        votes = dict.fromkeys(sorted(set(self._labels)), 0.0)
        for index in np.argsort(distances, kind="stable")[: self.k]:
            votes[self._labels[index]] += 1 / float(distances[index])
        total = sum(votes.values())
        return {label: votes[label] / total for label in sorted(votes, key=lambda label: -votes[label])}


def describe(shares: dict[str, float], k: int, brief: bool) -> str:
    if not shares:
        return "The sequence has too few known bases for a prediction."
    if brief:
        return f"The predicted label is {next(iter(shares))}."
    listed = ", ".join(f"{label} {share:.0%}" for label, share in shares.items() if share)
    return f"Predicted label: {next(iter(shares))}. Weighted vote of the {k} nearest references: {listed}."


def build(context: ToolContext) -> Tool:
    options = context.options_as(Expert)
    embed: Embed = partial(kmer_frequencies, k=options.kmer)
    if context.encoder:
        embed = load_part("tool", "encoder")(context.encoder, context.workspace).embed
        embed(list(context.upcoming))  # fills the cache in full batches
    fitted = cache(lambda family: Neighbours(context.references_of(family), embed, options.neighbours))

    def examine(query: Query) -> Finding:
        neighbours = fitted(query.family)
        shares = neighbours.vote(query.sequence)
        return Finding(describe(shares, neighbours.k, context.brief), shares)

    return examine
