"""The natural objective's target, and the best table that it finds with no model. Imports no torch."""

from collections.abc import Sequence
from itertools import cycle
from typing import NamedTuple

import numpy as np

from fullgroup.dining.credit import branch_sums
from fullgroup.dining.game import ACTIONS, NO_CALL, VIEWS, Game
from fullgroup.dining.policy_table import Company, SharedGames, episode_keys, play_table
from fullgroup.dining.rewards import EpisodeReward
from fullgroup.randomness import derive_rng

# On a bare table of five seats. A turn matters less at a larger one, so step and episodes grow with it.
_STEPS, _STEP_SIZE, _EPISODES, _ENTROPY_BONUS, _VISIT_PRIOR = 40, 40, 1000, 0.004, 5
# The steps for which seats of one role learn together.
_TIED_STEPS = 24


class Credit(NamedTuple):
    advantages: np.ndarray
    """A(o, a), summed over the visits to o at which every action was tried."""
    visits: np.ndarray


def credit(
    game: Game, policy: np.ndarray, reward: EpisodeReward, keys: np.ndarray, company: Company | None = None
) -> Credit:
    values, visits = branch_sums(game, policy, reward, keys, company)
    return Credit(values - (policy * values).sum(axis=1, keepdims=True), visits)


def natural_target(
    log_policy: np.ndarray, found: Credit, step_size: float, visit_prior: float, entropy_bonus: float = 0
) -> np.ndarray:
    """π'(a|o) ∝ π(a|o)·exp(η·A(o, a)/(d(o) + c)) over the four calls. `wait` does all that no call does.

    A row that mostly makes no call starts from even odds. Its own reflect how the calls are spelt, and can be
    so uneven that no advantage would bring a call back.
    """
    log_policy = np.where(log_policy[:, NO_CALL, None] > np.log(0.5), 0, log_policy)
    gains = step_size * found.advantages / (found.visits[:, None] + visit_prior)
    scores = (max(1 - step_size * entropy_bonus, 0) * log_policy + gains)[:, :NO_CALL]
    odds = np.exp(scores - scores.max(axis=1, keepdims=True))
    return np.pad(odds / odds.sum(axis=1, keepdims=True), ((0, 0), (0, 1)))


def best_bare_table(
    games: SharedGames,
    reward: EpisodeReward,
    restarts: int,
    *identity: str | int,
    periods: Sequence[int] = (),
) -> np.ndarray:
    """One table for games that have the same prompts: the best of several starts, on fresh episodes.

    The starts take turns: in one each seat has its own role, and in the others roles repeat by each period.
    """

    def value(table: np.ndarray) -> float:
        total = 0.0
        for game, company in games.items():
            keys = episode_keys(game, range(_EPISODES), *identity, "compared")
            total += reward(play_table(game, table[: game.rows], keys, company).outcomes).mean()
        return total

    starts = zip(range(restarts), cycle([next(iter(games)).philosophers, *periods]))
    return max((_climb(games, reward, (*identity, start), period) for start, period in starts), key=value)


def size_of(seats: int) -> float:
    return max(seats / 5, 1)


def _climb(
    games: SharedGames, reward: EpisodeReward, identity: tuple[str | int, ...], period: int
) -> np.ndarray:
    rows, seats = max(game.rows for game in games), next(iter(games)).philosophers
    roles = np.arange(rows).reshape(-1, seats, VIEWS)[:, np.arange(seats) % period].ravel()
    table = np.exp(0.3 * derive_rng("bare", *identity).normal(size=(rows, len(ACTIONS))))[roles]
    table[:, NO_CALL] = 0
    table /= table.sum(axis=1, keepdims=True)
    scale = size_of(seats)
    for step in range(_STEPS):
        if step == _TIED_STEPS:
            roles, period = np.arange(rows), seats
        summed = Credit(np.zeros(table.shape), np.zeros(rows))
        for game, company in games.items():
            keys = episode_keys(game, range(int(_EPISODES * size_of(period))), *identity, step)
            for total, own in zip(
                summed, credit(game, table[: game.rows], reward, keys, company), strict=True
            ):
                np.add.at(total, roles[: game.rows], own)
        summed = Credit(summed.advantages[roles], summed.visits[roles])
        bonus = _ENTROPY_BONUS / scale * max(1 - step / (0.8 * _STEPS), 0)
        table = natural_target(np.log(table + 1e-12), summed, _STEP_SIZE * scale, _VISIT_PRIOR, bonus)
    return table
