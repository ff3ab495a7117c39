"""A column of labels as a menu: the labels themselves, or sets of them that earn their F1."""

import re
from collections import Counter, defaultdict
from collections.abc import Mapping, Sequence
from functools import cache
from itertools import combinations
from math import comb

from fullgroup.config.limits import MAX_MENU
from fullgroup.config.tasks import Task
from fullgroup.errors import UserError, suggest
from fullgroup.readers.labels import labels_in, places_of_ones, vector_length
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
        self._words = task.words
        written = self._written(tables)
        self._meant = self._listed(written) if self._words else self._own_spellings(written)
        found = {row: self._labels(row, labels) for row, labels in written.items()}
        self.of = {row: labels for row, labels in found.items() if labels or self.has_sets}
        """Each row's labels. A row whose only label is left out is not here."""
        listed = [word for word in self._words.values() if word is not None]
        names = sorted(set(listed) or frozenset().union(*self.of.values()))
        where = f"{tables[0].path}: {self._name}"
        if not self.of or len(names) < 2 - self.has_sets:
            raise UserError(f"{where} needs rows with two different labels or more, and has {names}")
        self._entries = self._sets(names, where) if self.has_sets else self._singles(names, where)
        empty = "(none)" if "none" in names else "none"
        joiner = task.label_joiner or ("; " if any("," in name for name in names) else ", ")
        self.candidates = [joiner.join(entry) or empty for entry in self._entries]
        ((reply, count),) = Counter(self.candidates).most_common(1)
        if count > 1:
            raise UserError(f"{where}: two sets of labels are both written {reply!r}; change `label_joiner`")
        self.rewards = cache(self._rewards)

    def _written(self, tables: Sequence[InputTable]) -> dict[InputRow, list[str]]:
        """A vector's labels are its places, counted from 0, or those of a list under `labels`."""
        separator, listed = self._task.label_separator, self._task.labels
        cells = {
            row: labels_in(row, table.column(self._name), separator, self._words)
            for table in tables
            for row in table
        }
        written = {row: texts for row, (texts, _) in cells.items()}
        self.has_sets = separator is not None or any(is_list for _, is_list in cells.values())
        if not self.has_sets or (length := vector_length(written)) is None:
            return written
        if isinstance(listed, list) and len(listed) != length:
            raise (
                tables[0]
                .rows[0]
                .error(f"the vectors of 0 and 1 have {length} places, and `labels` lists {len(listed)}")
            )
        names = listed if isinstance(listed, list) else list(map(str, range(length)))
        ones = places_of_ones(written)
        self.has_sets = any(len(places) != 1 for places in ones.values())
        return {row: [names[at] for at in places] for row, places in ones.items()}

    def _own_spellings(self, written: dict[InputRow, list[str]]) -> Mapping[str, str | None]:
        """Spellings of one label, such as `1` and `1.0`, all stand for the commonest of them."""
        counts = Counter(text for texts in written.values() for text in texts)
        commonest: dict[str, str] = {}
        for text in sorted(counts, key=lambda text: (-counts[text], len(text), text)):
            commonest.setdefault(as_label(text), text)
        meant = {text: commonest[as_label(text)] for text in counts}
        first: dict[str, InputRow] = {}
        for row, texts in written.items():
            for text in texts:
                first.setdefault(meant[text], row)
        refuse_near_duplicates(first, "label")
        for label, row in first.items():
            parts = set(map(str.strip, re.split("[,;]", label)))
            if not self._task.label_separator and len(parts) > 1 and parts & first.keys():
                raise row.error(
                    f"{label!r} may be one label or several; set `label_separator` to the character between "
                    "labels, or list the labels under `labels`"
                )
        return meant

    def _listed(self, written: dict[InputRow, list[str]]) -> Mapping[str, str | None]:
        """The word of each spelling: that of the listed label which it equals, or else alone resembles."""
        meant = dict(self._words)
        for compared in (as_label, lambda text: as_label(text).casefold()):
            alike = defaultdict(set)
            for label, word in self._words.items():
                alike[compared(label)].add(word)
            for text in {text for texts in written.values() for text in texts} - meant.keys():
                if len(words := alike[compared(text)]) == 1:
                    (meant[text],) = words
        return meant

    def _labels(self, row: InputRow, written: list[str]) -> Labels:
        if not written and not self.has_sets:
            raise row.error(f"{self._name} is empty; every row needs a label")
        for label in written:
            if label not in self._meant and self._task.other_labels != "drop":
                raise row.error(
                    f"the label {label!r} is not under `labels`; {suggest(label, self._words)} "
                    "(`other_labels: drop` leaves such labels out)"
                )
        return frozenset(word for word in map(self._meant.get, written) if word is not None)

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
