"""Base, word and codon statistics of a sequence."""

from collections import Counter
from collections.abc import Callable
from functools import cache

import numpy as np

from fullgroup.selection.dna import STOP_CODONS, count_words, is_plain, reverse_complement
from fullgroup.selection.tools.base import Finding, Query, Tool, ToolContext


def base_statistics(sequence: str) -> tuple[float, float, float]:
    """GC share, CpG observed over expected, and GC skew. A ratio with nothing to divide by is 0."""
    a, c, g, t = map(sequence.count, "ACGT")
    known = a + c + g + t
    return _ratio(g + c, known), _ratio(sequence.count("CG") * known, c * g), _ratio(g - c, g + c)


def _ratio(part: int, whole: int) -> float:
    return part / whole if whole else 0.0


def longest_open_frame(sequence: str) -> list[str]:
    """The longest run of codons without a stop, in any of the six frames."""
    runs: list[list[str]] = []
    for strand in (sequence, reverse_complement(sequence)):
        for frame in range(3):
            runs.append([])
            for start in range(frame, len(strand) - 2, 3):
                if (codon := strand[start : start + 3]) in STOP_CODONS or not is_plain(codon):
                    runs.append([])
                else:
                    runs[-1].append(codon)
    return max(runs, key=len)


def describe(sequence: str, brief: bool) -> str:
    gc, cpg, skew = base_statistics(sequence)
    if brief:
        return f"GC content is {gc:.0%} and the CpG ratio is {cpg:.1f}."
    codons = longest_open_frame(sequence)
    gc3 = _ratio(sum(codon[2] in "GC" for codon in codons), len(codons))
    return (
        f"{len(sequence)} bases; GC {gc:.1%}; CpG observed/expected {cpg:.2f}; GC skew {skew:+.2f}; "
        f"top 3-mers {_top(count_words(sequence, 3))}. Longest frame without a stop: {len(codons)} codons, "
        f"GC at third positions {gc3:.0%}, top codons {_top(Counter(codons))}."
    )


def _top(counts: Counter[str]) -> str:
    ranked = sorted(counts, key=lambda word: (-counts[word], word))
    return ", ".join(f"{word} ({counts[word]})" for word in ranked[:3]) or "none"


def _nearest_mean(references: list[tuple[str, str]]) -> Callable[[str], dict[str, float]]:
    """A nearest-centroid classifier, for the tool's own verdict. The reasoner never sees this."""
    points = np.array([base_statistics(sequence) for sequence, _ in references])
    labels = np.array([label for _, label in references])
    means = {str(label): points[labels == label].mean(axis=0) for label in np.unique(labels)}
    spread = points.std(axis=0) + 1e-9

    def support(sequence: str) -> dict[str, float]:
        point = np.array(base_statistics(sequence))
        near = {label: 1 / (1e-9 + np.sum(((point - mean) / spread) ** 2)) for label, mean in means.items()}
        return {label: float(value / sum(near.values())) for label, value in near.items()}

    return support


def build(context: ToolContext) -> Tool:
    classifier = cache(lambda family: _nearest_mean(context.references_of(family)))

    def examine(query: Query) -> Finding:
        text = describe(query.sequence, context.brief)
        return Finding(text, classifier(query.family)(query.sequence))

    return examine
