"""A family's sequences by label, in the order in which references and questions draw them."""

from collections import defaultdict
from collections.abc import Iterable, Iterator

from fullgroup.errors import UserError
from fullgroup.randomness import derive_seed
from fullgroup.selection.dna import centre, reverse_complement
from fullgroup.selection.suites.label_check import check_labels
from fullgroup.selection.suites.leakage import REFERENCES, SequenceIndex
from fullgroup.selection.suites.settings import FamilySuiteSettings, PlacedSource
from fullgroup.selection.suites.sources import read_source
from fullgroup.store.data_files import Manifests
from fullgroup.store.records import Row


class Pool:
    def __init__(
        self,
        suite: FamilySuiteSettings,
        family: str,
        sources: list[PlacedSource],
        manifests: Manifests,
        taken: SequenceIndex,
    ) -> None:
        self.family, self._taken = family, taken
        self._suite, self._settings = suite.suite, suite.families[family]
        groups: dict[str, list[str]] = defaultdict(list)
        for sequence, label in self._deduplicate(self._read(sources, manifests)):
            groups[label].append(sequence)
        self.labels = sorted(groups)
        if missing := sorted(
            {name for name in self._settings.labels.values() if name is not None} - {*groups}
        ):
            raise UserError(f"the family {family} has no usable sequence with the label {missing[0]!r}")
        if len(groups) < 2:
            raise UserError(f"the family {family} needs two labels or more, and has {self.labels}")
        self.rarest = min(map(len, groups.values()))
        # Ranked by content, so that the order of a file's rows does not matter.
        self._queues = {
            label: iter(sorted(sequences, key=lambda bases: derive_seed(suite.seed, family, bases)))
            for label, sequences in groups.items()
        }

    def _read(self, sources: list[PlacedSource], manifests: Manifests) -> Iterator[tuple[str, str]]:
        words, crop = self._settings.labels, self._settings.crop
        for source in sources:
            rows = []
            for sequence, label in read_source(source, words, manifests):
                if self._settings.drop_shorter and len(sequence) < crop:
                    self._taken.removed[self.family, "source", "too_short"] += 1
                else:
                    rows.append((centre(sequence, crop), label))
            if expected := source.expect:
                check_labels(self.family, rows, expected)
            yield from rows

    def _deduplicate(self, labelled: Iterable[tuple[str, str]]) -> Iterator[tuple[str, str]]:
        """One copy of each sequence, on either strand; none if the copies' labels differ."""
        copies: dict[str, list[tuple[str, str]]] = defaultdict(list)
        for sequence, label in labelled:
            copies[min(sequence, reverse_complement(sequence))].append((sequence, label))
        for rows in copies.values():
            if len({label for _, label in rows}) > 1:
                self._taken.removed[self.family, "source", "conflicting_labels"] += len(rows)
                continue
            kept = min(rows)
            rows.remove(kept)
            for row in rows:
                reason = "duplicate" if row == kept else "reverse_complement"
                self._taken.removed[self.family, "source", reason] += 1
            yield kept

    def draw(self, label: str, split: str) -> str | None:
        """The next sequence that leaks into no other split, or None when the label has run out."""
        for sequence in self._queues[label]:
            if self._taken.admit([sequence], self.family, split, repeats=split == REFERENCES):
                return sequence
        return None

    def draw_references(self, shared: bool) -> list[Row]:
        """Equally many of each label. A pool that is `shared` with questions gives up at most half."""
        each = max(1, self._settings.reference_size // len(self.labels))
        rows: list[Row] = []
        for _ in range(min(each, self.rarest // 2) if shared else each):
            drawn = {label: sequence for label in self.labels if (sequence := self.draw(label, REFERENCES))}
            if len(drawn) < len(self.labels):
                break
            rows += [
                {"suite": self._suite, "family": self.family, "sequence": sequence, "label": label}
                for label, sequence in drawn.items()
            ]
        if not rows:
            raise UserError(
                f"the family {self.family} has no reference set in the suite {self._suite}: a label has too "
                "few sequences that no question uses; give it more, or a source under `references`"
            )
        return rows
