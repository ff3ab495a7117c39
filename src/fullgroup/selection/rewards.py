"""What each subset is worth, from whether the reasoner was right with it. Imports no torch."""

from collections.abc import Sequence

import numpy as np

from fullgroup.subsets import SubsetMenu


def subset_costs(subsets: Sequence[int], tools: int, costs: Sequence[float] | None = None) -> np.ndarray:
    """Each tool costs 1, unless `costs` says otherwise."""
    return (np.array(subsets)[:, None] >> np.arange(tools) & 1) @ np.array(costs or np.ones(tools))


def cost_shares(subsets: Sequence[int], tools: int, costs: Sequence[float] | None = None) -> np.ndarray:
    """Of the whole library's cost."""
    found = subset_costs([*subsets, SubsetMenu(tools).whole], tools, costs)
    return found[:-1] / (found[-1] or 1)


def parsimony_reward(right: np.ndarray, shares: np.ndarray, weight: float) -> np.ndarray:
    return 2 * right - 1 + weight * (1 - 2 * shares)


def reward_table(
    correct: np.ndarray,
    name: str,
    weight: float,
    costs: Sequence[float] | None = None,
    menu: SubsetMenu | None = None,
) -> np.ndarray:
    """From [questions, subsets] of right and wrong to rewards of the same shape, for replies that parse.

    Without a `menu`, the subsets are all those of a library.
    """
    right = np.asarray(correct, dtype=np.float64)
    if name == "differential":
        return (1 - weight) * (right - right[..., :1]) + weight
    menu = menu or SubsetMenu(right.shape[-1].bit_length() - 1)
    return parsimony_reward(right, cost_shares(menu.subsets, menu.tools, costs), weight)


def unparsed_reward(correct: np.ndarray, name: str, weight: float) -> np.ndarray:
    """For each question, the reward of a reply that does not parse, and so selects no tools."""
    unaided = reward_table(np.asarray(correct)[..., :1], name, weight)[..., 0]
    return unaided - (weight if name == "differential" else 0)
