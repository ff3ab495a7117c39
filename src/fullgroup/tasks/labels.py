"""A column of labels as a menu: the labels themselves, or sets of them that earn their F1."""

import re
from collections import Counter
from collections.abc import Mapping, Sequence
from functools import cache
from itertools import combinations
from math import comb

from fullgroup.config.limits import MAX_MENU
from fullgroup.config.tasks import Task
from fullgroup.errors import UserError, suggest
from fullgroup.readers.tables import InputRow, InputTable, as_label

Labels = frozenset[str]


def refuse_near_duplicates(first: Mapping[str, InputRow], what: str) -> None:
    """Texts that differ only in case, spacing or a final period would be two entries of a menu."""
    spellings: dict[str, str] = {}
    for text, row in first.items():
        if (other := spellings.setdefault(as_label(text).casefold().removesuffix("."), text)) != text:
            raise row.error(
                f"the {what} {text!r} is {other!r} at {first[other].where}; spell them alike, or list "
                f"the {what}s under `labels`"
            )


class LabelMenu:
    """One menu for all the rows of all the tables."""

    def __init__(self, tables: Sequence[InputTable], task: Task) -> None:
        self._task, self._name = task, task.columns.label or "label"
        self._has_sets = task.label_separator is not None
        written = {row: self._written(row) for table in tables for row in table}
        self._words = {as_label(label): word for label, word in (task.labels or {}).items()}
        self._folded = {label.casefold(): word for label, word in self._words.items()}
        if not task.labels:
            self._refuse_ambiguous(written)
        found = {row: self._labels(row, labels) for row, labels in written.items()}
        self.of = {row: labels for row, labels in found.items() if labels or self._has_sets}
        """Each row's labels. A row whose only label is left out is not here."""
        listed = [word for word in self._words.values() if word is not None]
        names = sorted(set(listed) or frozenset().union(*self.of.values()))
        where = f"{tables[0].path}: {self._name}"
        if not self.of or len(names) < 2 - self._has_sets:
            raise UserError(f"{where} needs rows with two different labels or more, and has {names}")
        self._entries = self._sets(names, where) if self._has_sets else self._singles(names, where)
        empty = "(none)" if "none" in names else "none"
        joiner = task.label_joiner or ("; " if any("," in name for name in names) else ", ")
        self.candidates = [joiner.join(entry) or empty for entry in self._entries]
        ((reply, count),) = Counter(self.candidates).most_common(1)
        if count > 1:
            raise UserError(f"{where}: two sets of labels are both written {reply!r}; change `label_joiner`")
        self.rewards = cache(self._rewards)

    def _written(self, row: InputRow) -> list[str]:
        column = row.table.column(self._name)
        is_list = isinstance(row.value(column), list)
        if not is_list and row.get(column) is None:
            return []
        text, separator = "" if is_list else row.text(column), self._task.label_separator or "|"
        if is_list or re.fullmatch(r"""\[\s*(["'\d].*)?\]""", text, re.DOTALL):
            self._has_sets = True
            return list(map(as_label, row.texts(column)))
        parts = [as_label(part) for part in text.split(separator) if part.strip()]
        self._has_sets |= len(parts) > 1
        return parts

    def _refuse_ambiguous(self, written: dict[InputRow, list[str]]) -> None:
        first: dict[str, InputRow] = {}
        for row, labels in written.items():
            for label in labels:
                first.setdefault(label, row)
        refuse_near_duplicates(first, "label")
        parts = {label: set(map(str.strip, re.split("[,;]", label))) for label in first}
        for label, row in first.items():
            if not self._task.label_separator and len(parts[label]) > 1 and parts[label] & first.keys():
                raise row.error(
                    f"{label!r} may be one label or several; set `label_separator` to the character between "
                    "labels, or list the labels under `labels`"
                )

    def _labels(self, row: InputRow, written: list[str]) -> Labels:
        if not written and not self._has_sets:
            raise row.error(f"{self._name} is empty; every row needs a label")
        if not self._words:
            return frozenset(written)
        for label in written:
            if label.casefold() not in self._folded and self._task.other_labels != "drop":
                raise row.error(
                    f"the label {label!r} is not under `labels`; {suggest(label, self._words)} "
                    "(`other_labels: drop` leaves such labels out)"
                )
        words = (self._words.get(label, self._folded.get(label.casefold())) for label in written)
        return frozenset(word for word in words if word is not None)

    def _singles(self, names: list[str], where: str) -> list[tuple[str, ...]]:
        if len(names) > MAX_MENU:
            raise UserError(f"{where} has {len(names):,} different labels, and the limit is {MAX_MENU:,}")
        return [(name,) for name in names]

    def _sets(self, names: list[str], where: str) -> list[tuple[str, ...]]:
        """All sets; or if those are too many, all that are no larger than some row's."""
        largest = len(names) if 2 ** len(names) <= MAX_MENU else max(map(len, self.of.values()))
        if sum(comb(len(names), size) for size in range(largest + 1)) > MAX_MENU:
            counts = Counter(label for labels in self.of.values() for label in sorted(labels))
            most = MAX_MENU.bit_length() - 1
            raise UserError(
                f"{where} has {len(names):,} labels and up to {largest} in a row, which make more than the "
                f"limit of {MAX_MENU:,} sets; list at most {most} under `labels`, with `other_labels: drop`. "
                f"The commonest are {', '.join(name for name, _ in counts.most_common(most))}"
            )
        return [entry for size in range(largest + 1) for entry in combinations(names, size)]

    def _rewards(self, right: Labels) -> list[float]:
        """F1, which for one label is 1 or 0."""
        return [
            2 * len(right.intersection(entry)) / (len(right) + len(entry)) if right or entry else 1.0
            for entry in self._entries
        ]
