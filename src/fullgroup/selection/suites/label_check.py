"""Checks what a source's labels are taken to mean against what its sequences measure."""

import logging
from collections.abc import Callable, Mapping, Sequence
from typing import Any

import numpy as np

from fullgroup.errors import UserError
from fullgroup.randomness import derive_seed
from fullgroup.selection.dna import STOP_CODONS, reverse_complement

log = logging.getLogger(__name__)

SAMPLE_SIZE = 2000
"""Sequences of each label."""
SIGNIFICANCE = 0.001


def gc_content(sequence: str) -> float:
    known = sum(map(sequence.count, "ACGT"))
    return (sequence.count("G") + sequence.count("C")) / known if known else np.nan


def cpg_ratio(sequence: str) -> float:
    """Observed over expected."""
    pairs = sequence.count("C") * sequence.count("G")
    return sequence.count("CG") * sum(map(sequence.count, "ACGT")) / pairs if pairs else np.nan


def stop_depletion(sequence: str) -> float:
    """By what share the most open of the six frames has fewer stop codons than their mean."""
    stops = [
        sum(strand[start : start + 3] in STOP_CODONS for start in range(frame, len(strand), 3))
        for strand in (sequence, reverse_complement(sequence))
        for frame in range(3)
    ]
    return 1 - len(stops) * min(stops) / sum(stops) if any(stops) else 1.0


MEASURES: dict[str, Callable[[str], float]] = {
    "gc": gc_content,
    "cpg": cpg_ratio,
    "stop_depletion": stop_depletion,
}


def check_labels(family: str, rows: Sequence[tuple[str, str]], expected: Mapping[Any, Sequence[str]]) -> None:
    """`rows` are sequences with their labels. `expected` has, by measure, the higher label and the lower."""
    from scipy.stats import mannwhitneyu

    for measure, words in expected.items():
        high, low = (_measured(family, rows, word, measure) for word in words)
        facts = (
            f"{measure} averages {np.mean(high):.3f} for {words[0]!r} and {np.mean(low):.3f} for {words[1]!r}"
        )
        if mannwhitneyu(high, low, alternative="less").pvalue < SIGNIFICANCE:
            raise UserError(
                f"the labels of the family {family} look reversed: {facts}, and `expect` says that the first "
                "is higher; swap the two words in `labels`, or correct `expect`"
            )
        if mannwhitneyu(high, low, alternative="greater").pvalue < SIGNIFICANCE:
            log.info("the labels of the family %s are as expected: %s", family, facts)
        else:
            log.warning("measurement does not confirm the labels of the family %s: %s", family, facts)


def _measured(family: str, rows: Sequence[tuple[str, str]], word: str, measure: str) -> list[float]:
    sequences = sorted({sequence for sequence, label in rows if label == word}, key=derive_seed)[:SAMPLE_SIZE]
    if values := [value for value in map(MEASURES[measure], sequences) if not np.isnan(value)]:
        return values
    raise UserError(
        f"`expect` names the label {word!r}, and a source of the family {family} has none to measure"
    )
