"""What an objective is given, and what objectives share with the trainers."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import ArrayLike
from torch import Tensor


@dataclass(frozen=True)
class ScoredMenu:
    """A value for each entry, and this visit's random numbers."""

    scores: Tensor | None
    """Summed log-probabilities. None if the policy reads forks, unless the objective `needs_scores`."""
    lengths: Tensor
    log_q: Tensor
    rewards: np.ndarray
    rng: np.random.Generator
    metrics: dict[str, float]
    """What is logged for this menu. An objective may add to it."""


def entropy(log_q: Tensor) -> Tensor:
    return -(log_q.exp() * log_q).sum(-1)


def draw_best(rewards: ArrayLike, rng: np.random.Generator) -> int:
    return int(rng.choice(np.flatnonzero(np.asarray(rewards) == np.max(rewards))))
