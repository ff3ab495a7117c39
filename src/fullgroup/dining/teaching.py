"""Which rows of a bare table each update teaches the model, and which calls count as right in them."""

from collections.abc import Iterator, Sequence
from itertools import islice
from typing import NamedTuple

import numpy as np

from fullgroup.dining.game import NO_CALL, VIEWS, Episodes, Game
from fullgroup.dining.natural import size_of
from fullgroup.dining.policy_table import SharedGames, episode_keys, play_table
from fullgroup.dining.rewards import EpisodeReward

# A call is right if the table gives it this share of its likeliest call's probability.
_RIGHT = 0.15
# Rows are weighed by their visits when this share of calls is random, since a model makes mistakes too.
_SLIPS, _EPISODES, _RARE = 0.04, 2000, 0.05
# A row in which any call is right weighs less, and a view in which seats must differ weighs more.
_INDIFFERENT, _ROLES = 0.15, 4
_AFFORDABLE = 0.005


class Lesson(NamedTuple):
    """One row."""

    game: Game
    row: int
    calls: list[int]
    weight: float


class View(NamedTuple):
    """One state of the two forks, with a lesson for each seat, so that the model sees where they differ."""

    lessons: list[Lesson]
    weight: float


def _by_view(games: SharedGames) -> np.ndarray:
    """[views, seats]: the rows of a table."""
    game = max(games, key=lambda game: game.rows)
    by_seat = np.arange(game.rows).reshape(-1, game.philosophers, VIEWS)
    return by_seat.swapaxes(1, 2).reshape(-1, game.philosophers)


def _play(table: np.ndarray, games: SharedGames, slips: float, episodes: int) -> list[Episodes]:
    slipping = (1 - slips) * table + slips * (np.arange(table.shape[1]) < NO_CALL) / NO_CALL
    return [
        play_table(game, slipping[: game.rows], episode_keys(game, range(episodes), "teaching"), company)
        for game, company in games.items()
    ]


def with_few_roles(table: np.ndarray, games: SharedGames, reward: EpisodeReward) -> np.ndarray:
    """Seats do the same wherever that costs next to nothing, since a model is slow to tell seats apart."""

    def values(table: np.ndarray) -> np.ndarray:
        plays = _play(table, games, 0, _EPISODES // 10), _play(table, games, _SLIPS, _EPISODES // 2)
        return np.array([reward(played.outcomes).mean() for each in plays for played in each])

    best = values(table)
    for rows in _by_view(games):
        if _right(table[rows]).all(axis=0).any():
            continue
        alike = np.eye(table.shape[1])[table[rows].sum(axis=0).argmax()]
        for changed in [rows, *rows[~_right(table[rows])[:, alike.argmax()]]]:
            tried = table.copy()
            tried[changed] = alike
            if ((found := values(tried)) >= best - _AFFORDABLE).all():
                table, best = tried, np.maximum(best, found)
    return table


def _right(rows: np.ndarray) -> np.ndarray:
    return rows[:, :NO_CALL] >= _RIGHT * rows.max(axis=1, keepdims=True)


def views_of(table: np.ndarray, games: SharedGames) -> list[View]:
    right = _right(table)
    seen = [played.observations[played.played] for played in _play(table, games, _SLIPS, _EPISODES)]
    visits = np.bincount(np.concatenate(seen), minlength=len(table)) / _EPISODES
    weights = np.sqrt(visits) * np.where(right.all(axis=1), _INDIFFERENT, 1)
    game, views = max(games, key=lambda game: game.rows), []
    for rows in _by_view(games):
        has_roles = not right[rows[visits[rows] > _RARE]].all(axis=0).any()
        lessons = [
            Lesson(game, row, np.flatnonzero(right[row]).tolist(), weights[row])
            for row in rows.tolist()
            if visits[row]
        ]
        if lessons:
            weight = weights[rows].sum() / size_of(game.philosophers)  # or large tables would crowd out small
            views.append(View(lessons, weight * (_ROLES if has_roles else 1)))
    return views


def syllabus(views: Sequence[View], steps: int, each: int) -> list[list[Lesson]]:
    """Each update's lessons. Views are taught in proportion to their weights, at even intervals."""

    def updates() -> Iterator[list[Lesson]]:
        shares = np.array([view.weight for view in views])
        owed = np.zeros(len(views))
        while True:
            owed += each * shares / shares.sum()
            chosen = np.argsort(-owed, kind="stable")[:each]
            owed[chosen] -= 1
            yield [lesson for index in sorted(chosen) for lesson in views[index].lessons]

    return list(islice(updates(), steps))
