"""What each subset is worth, from whether the reasoner was right with it. Imports no torch."""

from collections.abc import Sequence

import numpy as np


def subset_costs(subsets: int, costs: Sequence[float] | None = None) -> np.ndarray:
    """Each tool costs 1, unless `costs` says otherwise."""
    bits = np.arange(subsets.bit_length() - 1)
    return (np.arange(subsets)[:, None] >> bits & 1) @ np.array(costs or np.ones(len(bits)))


def reward_table(
    correct: np.ndarray, name: str, weight: float, costs: Sequence[float] | None = None
) -> np.ndarray:
    """From [questions, subsets] of right and wrong to rewards of the same shape, for replies that parse."""
    right = np.asarray(correct, dtype=np.float64)
    if name == "differential":
        return (1 - weight) * (right - right[..., :1]) + weight
    sizes = subset_costs(right.shape[-1], costs)
    return 2 * right - 1 + weight * (1 - 2 * (sizes / (sizes[-1] or 1)))


def unparsed_reward(correct: np.ndarray, name: str, weight: float) -> np.ndarray:
    """For each question, the reward of a reply that does not parse, and so selects no tools."""
    return reward_table(correct, name, weight)[..., 0] - (weight if name == "differential" else 0)
