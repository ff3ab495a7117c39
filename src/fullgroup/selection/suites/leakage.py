"""Keeps splits apart: no shared sequence, reverse complement or 50-base stretch."""

from collections import Counter, defaultdict
from collections.abc import Iterable, Sequence
from os.path import commonprefix

from fullgroup.selection.dna import reverse_complement
from fullgroup.store.records import Row

STRETCH = 50
REFERENCES = "references"
REASONS = ("duplicate", "reverse_complement", "shared_stretch")

# Every stretch holds a whole word that starts at a multiple of the stride, so only those are indexed.
_WORD = 32
_STRIDE = STRETCH - _WORD + 1


class SequenceIndex:
    """The sequences that splits and references use, and counts of those that were refused as leaks."""

    def __init__(self, references: Iterable[Row] = (), questions: Iterable[Row] = ()) -> None:
        """It starts with the references and questions of earlier suites."""
        self._owners: dict[str, str] = {}
        self._words: dict[str, list[tuple[str, int, str]]] = defaultdict(list)
        self.removed: Counter[tuple[str, str, str]] = Counter()
        """By family, split and reason."""
        self.take((row["sequence"] for row in references), REFERENCES)
        self.take((sequence for row in questions for sequence in row["sequences"]), "another suite")

    def take(self, sequences: Iterable[str], owner: str) -> None:
        for sequence in sequences:
            if sequence not in self._owners:
                self._owners[sequence] = owner
                for start in range(0, len(sequence) - _WORD + 1, _STRIDE):
                    # Two masked regions are not the same locus.
                    if (word := sequence[start : start + _WORD]).strip("N"):
                        self._words[word].append((sequence, start, owner))

    def admit(self, sequences: Sequence[str], family: str, split: str, repeats: bool = False) -> bool:
        """Takes all of the sequences or none. With `repeats`, the split may hold them already."""
        self.removed.update({(family, split, reason): 0 for reason in REASONS})
        for sequence in sequences:
            if reason := self.conflict(sequence, split, repeats):
                self.removed[family, split, reason] += 1
                return False
        self.take(sequences, split)
        return True

    def conflict(self, sequence: str, split: str, repeats: bool = False) -> str | None:
        strands = {"duplicate": sequence, "reverse_complement": reverse_complement(sequence)}
        for reason, strand in strands.items():
            if strand in self._owners and not (repeats and self._owners[strand] == split):
                return reason
        shared = any(self._shares_stretch(strand, split) for strand in strands.values())
        return "shared_stretch" if shared else None

    def _shares_stretch(self, strand: str, split: str) -> bool:
        for here in range(len(strand) - _WORD + 1):
            for other, there, owner in self._words.get(strand[here : here + _WORD], ()):
                if owner != split and _match_length(strand, here, other, there) >= STRETCH:
                    return True
        return False

    def rows(self, suite: str) -> list[Row]:
        return [
            {"suite": suite, "family": family, "split": split, "reason": reason, "removed": count}
            for (family, split, reason), count in sorted(self.removed.items())
        ]


def _match_length(one: str, here: int, other: str, there: int) -> int:
    """The exact match through these two positions, followed for up to a stretch each way."""
    after = commonprefix([one[here : here + STRETCH], other[there : there + STRETCH]])
    before = commonprefix(
        [text[max(0, at - STRETCH) : at][::-1] for text, at in ((one, here), (other, there))]
    )
    return len((before[::-1] + after).strip("N"))
