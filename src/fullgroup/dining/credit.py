"""The objectives' estimates of what each action is worth, from simulated episodes.

Each gives weights W[observation, action]: an update climbs Σ W·π for full-group, and Σ W·log π for GRPO.
"""

from collections.abc import Sequence

import numpy as np

from fullgroup.dining.game import ACTIONS, Episodes, Game, play
from fullgroup.dining.policy_table import Company, agent_in_company, own_turns, uniforms
from fullgroup.dining.rewards import EpisodeReward

# Bounds the simulator's memory: episodes × turns in one batch.
_BATCH_TURNS = 1_000_000


def branch_values(
    game: Game, policy: np.ndarray, reward: EpisodeReward, keys: np.ndarray, company: Company | None = None
) -> np.ndarray:
    """Q(o, a): each episode tries every action at one drawn turn, and plays on with the same numbers."""
    return branch_sums(game, policy, reward, keys, company)[0] * game.turns / len(keys)


def branch_sums(
    game: Game, policy: np.ndarray, reward: EpisodeReward, keys: np.ndarray, company: Company | None = None
) -> tuple[np.ndarray, np.ndarray]:
    """By observation: each action's summed returns, and the number of drawn turns that had it."""
    values, visits = np.zeros(policy.shape), np.zeros(len(policy))
    size = max(_BATCH_TURNS // game.turns, 1)
    for start in range(0, len(keys), size):
        rows, returns = _branch(game, policy, reward, keys[start : start + size], company)
        np.add.at(values, rows, returns)
        visits += np.bincount(rows, minlength=len(policy))
    return values, visits


def _branch(
    game: Game, policy: np.ndarray, reward: EpisodeReward, keys: np.ndarray, company: Company | None
) -> tuple[np.ndarray, np.ndarray]:
    """The observation at each drawn turn that the policy played, and the return of each action there."""
    count, episodes = len(ACTIONS), np.arange(len(keys))
    # Drawn among all N·T slots. Drawing among the played ones would weigh deadlocked episodes too heavily.
    slots = (uniforms(keys, game.turns) * game.turns).astype(np.intp)
    follow = agent_in_company(game, policy, np.tile(keys, count), company)
    branch_slots, tried = np.tile(slots, count), np.repeat(np.arange(count, dtype=np.int8), len(keys))

    def agent(turns: range, seen: Sequence[np.ndarray], live: np.ndarray) -> list[np.ndarray]:
        drawn = zip(turns, follow(turns, seen, live), strict=True)
        return [np.where(branch_slots == turn, tried, actions) for turn, actions in drawn]

    branches = own_turns(play(game, agent, count * len(keys)), game, np.tile(keys, count), company)
    returns = reward(branches.outcomes).reshape(count, -1).T
    counted = branches.played[slots, episodes]
    return branches.observations[slots, episodes][counted], returns[counted]


def turn_weights(episodes: Episodes, advantages: np.ndarray) -> np.ndarray:
    """[turns, episodes]: an episode's advantage shared out over its turns, so a long one weighs no more."""
    return episodes.played * advantages / (episodes.played.sum(axis=0) * len(advantages))


def visit_weights(game: Game, episodes: Episodes, advantages: np.ndarray) -> np.ndarray:
    weights = np.zeros((game.rows, len(ACTIONS)))
    np.add.at(weights, (episodes.observations, episodes.actions), turn_weights(episodes, advantages))
    return weights
