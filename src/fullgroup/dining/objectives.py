"""The losses of `menu` mode, from the policy table's log-probabilities [observations, actions].

An arm trains with the function that has its objective's name.
"""

import numpy as np
import torch
from torch import Tensor

from fullgroup.config.dining import Philosopher
from fullgroup.dining.credit import branch_values, visit_weights
from fullgroup.dining.game import Game
from fullgroup.dining.policy import episode_keys, play_table
from fullgroup.dining.rewards import Reward
from fullgroup.training.advantages import group_advantages

Metrics = dict[str, float]


def full_group_loss(
    log_policy: Tensor, game: Game, reward: Reward, keys: np.ndarray
) -> tuple[Tensor, Metrics]:
    """Its gradient on the score of (o, a) is −π(a|o)·(Q(o, a) − Σ_b π(b|o) Q(o, b))."""
    policy = log_policy.exp()
    table = policy.detach().numpy()
    values = torch.from_numpy(branch_values(game, table, reward, keys))
    mean_reward = float(reward(play_table(game, table, keys).outcomes).mean())
    # Centring changes no gradient, and keeps the logged loss from being dominated by N·T × the reward.
    advantages = values - (policy.detach() * values).sum(dim=1, keepdim=True)
    return -(policy * advantages).sum(), {"reward": mean_reward}


def grpo_loss(
    log_policy: Tensor, game: Game, reward: Reward, keys: np.ndarray, group_size: int
) -> tuple[Tensor, Metrics]:
    """The mean over episodes of −advantage × the mean log-probability of the episode's actions."""
    episodes = play_table(game, log_policy.detach().exp().numpy(), keys)
    rewards = reward(episodes.outcomes)
    advantages, dead = group_advantages(rewards.reshape(-1, group_size))
    weights = torch.from_numpy(visit_weights(game, episodes, advantages.ravel()))
    return -(weights * log_policy).sum(), {"reward": float(rewards.mean()), "dead_groups": float(dead.mean())}


def full_group(
    log_policy: Tensor, game: Game, reward: Reward, arm: Philosopher, identity: tuple[str | int, ...]
) -> tuple[Tensor, Metrics]:
    keys = episode_keys(game, range(arm.branch_episodes), *identity)
    return full_group_loss(log_policy, game, reward, keys)


def grpo(
    log_policy: Tensor, game: Game, reward: Reward, arm: Philosopher, identity: tuple[str | int, ...]
) -> tuple[Tensor, Metrics]:
    keys = episode_keys(game, range(arm.groups * arm.group_size), *identity)
    return grpo_loss(log_policy, game, reward, keys, arm.group_size)


def mean_entropy(log_policy: Tensor) -> Tensor:
    return -(log_policy.exp() * log_policy).sum(dim=1).mean()
