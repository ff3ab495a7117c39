"""The rewards, as formulas over many episodes' outcomes at once."""

import math
from collections.abc import Callable, Mapping
from functools import partial
from numbers import Real
from typing import NamedTuple

import numpy as np

from fullgroup.config.dining import RewardFormula
from fullgroup.dining.game import Outcomes, most_meals
from fullgroup.errors import UserError
from fullgroup.store.plugins import load_object

EpisodeReward = Callable[[Outcomes], np.ndarray]


def throughput(outcomes: Outcomes) -> np.ndarray:
    return outcomes.meals.mean(axis=1) / outcomes.rounds


def unfairness(outcomes: Outcomes) -> np.ndarray:
    """Σ_i Σ_j |m_i − m_j| / (2(N − 1) Σm), summed over sorted meals so that no N × N array is needed."""
    seats = outcomes.meals.shape[1]
    gaps = np.sort(outcomes.meals, axis=1) @ (2 * np.arange(seats) - seats + 1)
    return gaps / ((seats - 1) * np.maximum(outcomes.meals.sum(axis=1), 1))


def idle(outcomes: Outcomes) -> np.ndarray:
    return outcomes.waits / np.maximum(outcomes.calls, 1)


def paper(outcomes: Outcomes, weights: Mapping[str, float]) -> np.ndarray:
    return (
        weights["no_deadlock"] * ~outcomes.deadlock
        + weights["throughput"] * throughput(outcomes)
        - weights["fairness"] * unfairness(outcomes)
        - weights["idle"] * idle(outcomes)
    )


def welfare(outcomes: Outcomes) -> np.ndarray:
    # Sorted, so that equal meals in other seats give the same float and an all-equal group is seen as one.
    shares = np.sort(outcomes.meals, axis=1) / most_meals(outcomes.rounds)
    return ~outcomes.deadlock * np.sqrt(shares).mean(axis=1)


class Episode(NamedTuple):
    """What a user's reward is given."""

    philosophers: int
    rounds: int
    deadlock: bool
    meals: tuple[int, ...]
    waits: int
    calls: int


def load_reward(formula: RewardFormula) -> EpisodeReward:
    if formula.function:
        return partial(_custom, path=formula.function, function=load_object(formula.function))
    return partial(paper, weights=formula.weights) if formula.name == "paper" else welfare


def _custom(outcomes: Outcomes, path: str, function: Callable[[Episode], float]) -> np.ndarray:
    """Calls the function once for each distinct outcome."""
    facts = np.column_stack([outcomes.deadlock, outcomes.waits, outcomes.calls, outcomes.meals])
    distinct, index = np.unique(facts, axis=0, return_inverse=True)
    scores: list[float] = []
    for deadlock, waits, calls, *meals in distinct.tolist():
        episode = Episode(len(meals), outcomes.rounds, bool(deadlock), tuple(meals), waits, calls)
        try:
            score = function(episode)
        except Exception as error:
            raise UserError(f"the reward {path} failed on {episode}: {error!r}") from error
        if not isinstance(score, Real | np.bool_) or not math.isfinite(score):
            raise UserError(f"the reward {path} gave {score!r} for {episode}; it must give a finite number")
        scores.append(float(score))
    return np.array(scores)[index.ravel()]
