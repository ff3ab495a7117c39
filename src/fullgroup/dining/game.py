"""The rules of the game, as one simulator that plays many episodes in lock step.

Seat i's left fork is fork i, and its right fork is fork (i + 1) mod N. Arrays here have episodes on their
last axis, so that a turn is a few operations on contiguous rows.
"""

from collections import defaultdict
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any, NamedTuple

import numpy as np

ACTIONS = ("left", "right", "release", "wait", "no call")
LEFT, RIGHT, RELEASE, WAIT, NO_CALL = range(len(ACTIONS))
CALLS = ACTIONS[:NO_CALL]
# In records only. At the table such a turn acts as no call.
FILTERED, MALFORMED_CALL = range(len(ACTIONS), len(ACTIONS) + 2)
FORK_STATES = ("free", "mine", "taken")
FREE, MINE, TAKEN = range(len(FORK_STATES))
VIEWS = len(FORK_STATES) ** 2
# What a seat holds, as bits.
HOLDS_LEFT, HOLDS_RIGHT, HOLDS_BOTH = 1, 2, 3


def most_meals(rounds: int) -> int:
    """A meal takes two turns, and putting the forks down a third."""
    return (rounds + 1) // 3


class Observation(NamedTuple):
    seat: int
    left: int
    right: int
    meals: int | None


@dataclass(frozen=True)
class Game:
    philosophers: int
    rounds: int
    turn_order: str = "turns"
    show_meals: bool = False

    @property
    def turns(self) -> int:
        return self.philosophers * self.rounds

    @property
    def rows(self) -> int:
        """Distinct observations: the rows of a policy table."""
        return self.philosophers * VIEWS * (most_meals(self.rounds) + 1 if self.show_meals else 1)

    @property
    def labels(self) -> dict[str, int | str]:
        """The columns that name this game in a record."""
        return {"philosophers": self.philosophers, "rounds": self.rounds, "turn_order": self.turn_order}

    def observation(self, row: int) -> Observation:
        meals, rest = divmod(row, self.philosophers * VIEWS)
        seat, view = divmod(rest, VIEWS)
        return Observation(seat, *divmod(view, len(FORK_STATES)), meals if self.show_meals else None)


@dataclass(frozen=True)
class Outcomes:
    """The facts that rewards are computed from, with episodes on the first axis."""

    rounds: int
    deadlock: np.ndarray
    meals: np.ndarray
    """[episodes, seats]"""
    waits: np.ndarray
    calls: np.ndarray

    @classmethod
    def of(cls, rows: Sequence[Mapping[str, Any]]) -> "Outcomes":
        """From rows of an `episodes` record that share a table size and a round count."""
        columns = ("deadlock", "meals", "waits", "calls")
        return cls(rows[0]["rounds"], *(np.array([row[column] for row in rows]) for column in columns))


class TableState:
    """Who holds what, and who has eaten, at many tables at once."""

    def __init__(self, game: Game, episodes: int) -> None:
        self._game = game
        self.left = np.zeros((game.philosophers, episodes), bool)
        self.right = np.zeros_like(self.left)
        self.meals = np.zeros(self.left.shape, np.int16)

    def observe(self, seat: int) -> np.ndarray:
        """The row of the policy table that this seat sees."""
        seats = self._game.philosophers
        left = _bits(self.left[seat]) + TAKEN * _bits(self.right[seat - 1])
        right = _bits(self.right[seat]) + TAKEN * _bits(self.left[(seat + 1) % seats])
        row = (len(FORK_STATES) * left + right).astype(np.intp) + seat * VIEWS
        return row + self.meals[seat].astype(np.intp) * (seats * VIEWS) if self._game.show_meals else row

    def act(self, seats: Sequence[int], actions: Sequence[np.ndarray]) -> None:
        """These seats act at once: releases, then grabs with the lower seat first, then put-downs."""
        left, right = self.left, self.right
        eating = [left[seat] & right[seat] for seat in seats]
        for seat, action in zip(seats, actions, strict=True):
            self._put_down(seat, action == RELEASE)
        for seat, action in zip(seats, actions, strict=True):
            left[seat] |= (action == LEFT) & ~right[seat - 1]
            right[seat] |= (action == RIGHT) & ~left[(seat + 1) % len(left)]
        for seat, done in zip(seats, eating, strict=True):
            self._put_down(seat, done)
            self.meals[seat] += left[seat] & right[seat]

    def holds(self, seat: int) -> np.ndarray:
        return HOLDS_LEFT * _bits(self.left[seat]) + HOLDS_RIGHT * _bits(self.right[seat])

    def deadlocked(self) -> np.ndarray:
        return np.asarray((self.left ^ self.right).all(axis=0))

    def _put_down(self, seat: int, where: np.ndarray) -> None:
        kept = ~where
        self.left[seat] &= kept
        self.right[seat] &= kept


Agent = Callable[[range, Sequence[np.ndarray], np.ndarray], Sequence[np.ndarray]]
"""(turns taken at once, each one's observations, which episodes still run) -> each one's actions."""


@dataclass(frozen=True)
class Episodes:
    """Played episodes. The arrays are [turns, episodes]; turn t is seat t % N's, in round t // N."""

    outcomes: Outcomes
    played: np.ndarray
    """False after a deadlock, where the other arrays mean nothing."""
    observations: np.ndarray
    actions: np.ndarray
    holds: np.ndarray


@dataclass(frozen=True)
class Transcript:
    """What was said in generated episodes, by episode."""

    replies: list[list[str]]
    parse_failures: np.ndarray
    truncations: np.ndarray
    failures: np.ndarray | int = 0
    """[turns, episodes]: `FILTERED` or `MALFORMED_CALL` where an endpoint lost the reply, and else 0."""
    messages: list[list[str]] | None = None
    """What each turn sent, where philosophers can send any."""
    answered_by: defaultdict[int, set[str]] = field(default_factory=lambda: defaultdict(set))


def play(game: Game, agent: Agent, episodes: int) -> Episodes:
    table, live = TableState(game, episodes), np.ones(episodes, bool)
    played = np.zeros((game.turns, episodes), bool)
    observations = np.zeros(played.shape, np.min_scalar_type(game.rows))
    actions, holds = np.zeros(played.shape, np.int8), np.zeros(played.shape, np.int8)
    together = game.philosophers if game.turn_order == "simultaneous" else 1
    for first in range(0, game.turns, together):
        turns = range(first, first + together)
        seats = [turn % game.philosophers for turn in turns]
        seen = [table.observe(seat) for seat in seats]
        for turn, rows, chosen in zip(turns, seen, agent(turns, seen, live), strict=True):
            played[turn], observations[turn] = live, rows
            actions[turn] = np.where(live, chosen, NO_CALL)
        table.act(seats, [actions[turn] for turn in turns])
        for turn, seat in zip(turns, seats, strict=True):
            holds[turn] = table.holds(seat)
        if turns.stop % game.philosophers == 0:
            live = live & ~table.deadlocked()
            if not live.any():
                break
    waits, calls = (actions == WAIT).sum(axis=0), (played & (actions != NO_CALL)).sum(axis=0)
    outcomes = Outcomes(game.rounds, ~live, table.meals.T.astype(np.int64), waits, calls)
    return Episodes(outcomes, played, observations, actions, holds)


def _bits(flags: np.ndarray) -> np.ndarray:
    return flags.view(np.int8)
