"""A family's sequences by label, in the order in which references and questions draw them."""

from collections import defaultdict
from collections.abc import Iterator

from fullgroup.errors import UserError
from fullgroup.pipeline.planned import PlannedJob
from fullgroup.randomness import derive_seed
from fullgroup.selection.dna import centre, reverse_complement
from fullgroup.selection.label_check import check_labels
from fullgroup.selection.leakage import REFERENCES, SequenceIndex
from fullgroup.selection.settings import Drawing
from fullgroup.selection.sources import read_source


class Pool:
    """`key` is `source` or `references`: which of the family's lists of sources to read."""

    def __init__(self, job: PlannedJob, family: str, key: str, taken: SequenceIndex) -> None:
        self.family, self._taken = family, taken
        drawing = job.settings_as(Drawing)
        self._settings = drawing.families[family]
        groups: dict[str, list[str]] = defaultdict(list)
        for sequence, label in self._distinct(job, key):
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
            label: iter(sorted(sequences, key=lambda bases: derive_seed(drawing.seed, family, bases)))
            for label, sequences in groups.items()
        }

    def _labelled(self, job: PlannedJob, key: str) -> Iterator[tuple[str, str]]:
        words, crop = self._settings.labels, self._settings.crop
        for source in getattr(self._settings, key):
            rows = []
            for sequence, label in read_source(job, source, words):
                if self._settings.drop_shorter and len(sequence) < crop:
                    self._taken.removed[self.family, "source", "too_short"] += 1
                else:
                    rows.append((centre(sequence, crop), label))
            if expected := source.expect:
                check_labels(self.family, rows, expected)
            yield from rows

    def _distinct(self, job: PlannedJob, key: str) -> Iterator[tuple[str, str]]:
        copies: dict[str, list[tuple[str, str]]] = defaultdict(list)
        for sequence, label in self._labelled(job, key):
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

    def draw_references(self, suite: str, shared: bool) -> list[dict[str, str]]:
        """Equally many of each label. A pool that is `shared` with questions gives up at most half."""
        each = max(1, self._settings.reference_size // len(self.labels))
        rows: list[dict[str, str]] = []
        for _ in range(min(each, self.rarest // 2) if shared else each):
            drawn = {label: sequence for label in self.labels if (sequence := self.draw(label, REFERENCES))}
            if len(drawn) < len(self.labels):
                break
            rows += [
                {"suite": suite, "family": self.family, "sequence": sequence, "label": label}
                for label, sequence in drawn.items()
            ]
        if not rows:
            raise UserError(
                f"the family {self.family} has no reference set in the suite {suite}: a label has too few "
                "sequences that no question uses; give it more, or a source under `references`"
            )
        return rows
