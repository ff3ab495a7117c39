"""Rows of menus as arrays over one list of entries. Imports no torch."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Self

import numpy as np

from fullgroup.config.limits import MAX_MENU
from fullgroup.errors import UserError
from fullgroup.models.encoders.text import prompt_text, systems_differ
from fullgroup.policies.policy_file import PolicyFile
from fullgroup.store.records import Row


@dataclass(frozen=True)
class HeadMenus:
    """Rows have `prompt`, `candidates` and `rewards`.

    A row of dev may have `propensities`, with null rewards; and `scores`, which then pick before rewards do.
    """

    train: Sequence[Row]
    dev: Sequence[Row]
    test: Sequence[Row]
    saved: PolicyFile
    """What its `fullgroup.json` says before dev has had a say."""
    sets: Mapping[str, Sequence[int]] | None = None
    """On a menu of sets: the numbers of the labels or tools in each entry."""

    def texts(self, most_train: int | None) -> tuple[bool, list[list[str]]]:
        """Whether the encoder reads system messages, and what it reads of train, dev and test."""
        reads_system = systems_differ(row["prompt"] for row in self.train)
        splits = self.train[:most_train], self.dev, self.test
        return reads_system, [[prompt_text(row["prompt"], reads_system) for row in rows] for rows in splits]

    def entries(self) -> list[str]:
        menus = {id(row["candidates"]): row["candidates"] for row in self.train}
        entries = list(dict.fromkeys(entry for menu in menus.values() for entry in menu))
        known = set(entries)
        if len(entries) > MAX_MENU or 2 * sum(known.isdisjoint(row["candidates"]) for row in self.dev) > len(
            self.dev
        ):
            raise UserError(
                f"a head learns weights for each entry, and these menus share too few: the "
                f"{len(self.train):,} training prompts have {len(entries):,} different ones. Use "
                "`policy: constrained`, which reads an entry's text"
            )
        return entries

    def members(self, entries: Sequence[str]) -> np.ndarray | None:
        """φ as [labels or tools, entries]. None on a plain menu."""
        if not self.sets:
            return None
        members = np.zeros(
            (1 + max(max(own, default=0) for own in self.sets.values()), len(entries)), np.float32
        )
        for column, entry in enumerate(entries):
            members[list(self.sets[entry]), column] = 1
        return members


@dataclass(frozen=True)
class Worth:
    """A number for each row and entry, or NaN where the row does not offer it. Equal rows are held once."""

    distinct: np.ndarray
    index: np.ndarray

    @classmethod
    def of(cls, rows: Sequence[Row], column: str, entries: Sequence[str], dtype: type = np.float32) -> Self:
        """A null counts as 0. A row with no known entry takes its first candidate, whatever the head says."""
        places = {entry: at for at, entry in enumerate(entries)}
        firsts = {(id(row["candidates"]), id(row[column])): row for row in rows}
        distinct: np.ndarray = np.full((len(firsts), len(entries) + 1), np.nan, dtype)
        menus: dict[int, np.ndarray] = {}
        for own, ((menu, _), row) in zip(distinct, firsts.items(), strict=True):
            if menu not in menus:
                menus[menu] = np.array([places.get(entry, -1) for entry in row["candidates"]])
            values = np.nan_to_num(np.array(row[column], np.float64))
            if menus[menu].max() < 0:
                own[:] = values[0]
            own[menus[menu]] = values
        numbers = {key: at for at, key in enumerate(firsts)}
        return cls(distinct[:, :-1], np.array([numbers[id(r["candidates"]), id(r[column])] for r in rows]))

    def __getitem__(self, rows: np.ndarray | slice) -> np.ndarray:
        return self.distinct[self.index[rows]]

    def typical_span(self) -> float:
        """The median distance from a menu's lowest reward to its highest, where they differ."""
        spans = (np.nanmax(self.distinct, 1) - np.nanmin(self.distinct, 1))[self.index]
        return float(np.median(spans[spans > 0])) if spans.any() else 1.0
