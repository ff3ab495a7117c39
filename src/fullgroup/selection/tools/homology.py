"""Finds labelled references that resemble a sequence: exact seeds, then Smith-Waterman."""

from dataclasses import dataclass
from functools import cache

import numpy as np
from Bio.Align import PairwiseAligner

from fullgroup.config.tools import Homology
from fullgroup.selection.dna import reverse_complement
from fullgroup.selection.tools.base import Finding, Query, Tool, ToolContext

_ALIGNER = PairwiseAligner(
    mode="local", match_score=2, mismatch_score=-3, open_gap_score=-7, extend_gap_score=-2
)
_CODES = np.full(256, -1)
_CODES[list(b"ACGT")] = range(4)


@dataclass(frozen=True)
class Match:
    label: str
    score: float
    identity: float
    coverage: float


def align(query: str, reference: str, label: str) -> Match | None:
    # Unknown bases get a different letter on each side, so that they match nothing.
    alignment = next(iter(_ALIGNER.align(query.replace("N", "X"), reference)), None)
    if alignment is None:
        return None
    start, end = alignment.coordinates[0, [0, -1]]
    identity = alignment.counts().identities / alignment.length
    return Match(label, alignment.score, identity, float(end - start) / len(query))


def _seeds(sequence: str, k: int) -> np.ndarray:
    """The distinct words of known bases, as numbers."""
    if len(sequence) < k:
        return np.empty(0, dtype=np.int64)
    words = np.lib.stride_tricks.sliding_window_view(_CODES[list(sequence.encode())], k)
    return np.unique(words[words.min(axis=1) >= 0] @ 4 ** np.arange(k))


class Database:
    def __init__(self, references: list[tuple[str, str]], options: Homology) -> None:
        self._references, self._options = references, options
        seeds = [_seeds(sequence, options.seed) for sequence, _ in references]
        order = np.argsort(flat := np.concatenate(seeds))
        self._seeds = flat[order]
        self._owners = np.repeat(np.arange(len(seeds)), list(map(len, seeds)))[order]

    def _shared_seeds(self, strand: str) -> np.ndarray:
        seeds = _seeds(strand, self._options.seed)
        starts, ends = np.searchsorted(self._seeds, seeds), np.searchsorted(self._seeds, seeds, side="right")
        owners = [self._owners[start:end] for start, end in zip(starts, ends, strict=True)]
        return np.bincount(np.concatenate([self._owners[:0], *owners]), minlength=len(self._references))

    def search(self, sequence: str) -> list[Match]:
        """Best first. Each reference is aligned on the strand with which it shares more seeds."""
        options, strands = self._options, (sequence, reverse_complement(sequence))
        shared = np.stack([self._shared_seeds(strand) for strand in strands])
        ranked = np.argsort(-shared.max(axis=0), kind="stable")[: options.candidates]
        hits = (
            align(strands[shared[:, i].argmax()], *self._references[i]) for i in ranked if shared[:, i].any()
        )
        kept = [
            hit
            for hit in hits
            if hit
            and options.min_identity <= hit.identity <= options.max_identity
            and hit.coverage >= options.min_coverage
        ]
        return sorted(kept, key=lambda hit: -hit.score)


def describe(hits: list[Match], brief: bool) -> str:
    if not hits:
        return "No similar sequence was found."
    if brief:
        return f"The most similar known sequence is {hits[0].label}."
    listed = (
        f"{hit.label}, {hit.identity:.0%} identical over {hit.coverage:.0%} of its length" for hit in hits
    )
    return f"Matches with labelled sequences, best first: {'; '.join(listed)}."


def build(context: ToolContext) -> Tool:
    options = context.options_as(Homology)
    database = cache(lambda family: Database(context.references_of(family), options))

    def examine(query: Query) -> Finding:
        hits = database(query.family).search(query.sequence)[: options.top]
        return Finding(describe(hits, context.brief), {hit.label: hit.score for hit in reversed(hits)})

    return examine
