"""The losses of `menu` mode, from the policy table's log-probabilities [observations, actions]."""

from dataclasses import dataclass, replace

import numpy as np
import torch
from torch import Tensor

from fullgroup.config.dining import Philosopher
from fullgroup.dining.credit import branch_values, visit_weights
from fullgroup.dining.game import Game
from fullgroup.dining.natural import credit, natural_target
from fullgroup.dining.policy_table import Company, episode_keys, play_table
from fullgroup.dining.rewards import EpisodeReward
from fullgroup.training.advantages import group_advantages

Metrics = dict[str, float]


@dataclass(frozen=True)
class Update:
    """One game of one update."""

    game: Game
    reward: EpisodeReward
    arm: Philosopher
    identity: tuple[str | int, ...]
    entropy_bonus: float
    company: Company | None = None

    def keys(self, episodes: int) -> np.ndarray:
        return episode_keys(self.game, range(episodes), *self.identity)


def full_group_loss(
    log_policy: Tensor, game: Game, reward: EpisodeReward, keys: np.ndarray, company: Company | None = None
) -> tuple[Tensor, Metrics]:
    """Its gradient on the score of (o, a) is −π(a|o)·(Q(o, a) − Σ_b π(b|o) Q(o, b))."""
    policy = log_policy.exp()
    table = policy.detach().numpy()
    values = torch.from_numpy(branch_values(game, table, reward, keys, company))
    mean_reward = float(reward(play_table(game, table, keys, company).outcomes).mean())
    # Centring changes no gradient, and keeps the logged loss from being dominated by N·T × the reward.
    advantages = values - (policy.detach() * values).sum(dim=1, keepdim=True)
    return -(policy * advantages).sum(), {"reward": mean_reward}


def grpo_loss(
    log_policy: Tensor,
    game: Game,
    reward: EpisodeReward,
    keys: np.ndarray,
    group_size: int,
    company: Company | None = None,
) -> tuple[Tensor, Metrics]:
    """The mean over episodes of −advantage × the mean log-probability of the episode's actions."""
    company = company and replace(company, group_size=group_size)
    episodes = play_table(game, log_policy.detach().exp().numpy(), keys, company)
    rewards = reward(episodes.outcomes)
    advantages, dead = group_advantages(rewards.reshape(-1, group_size))
    weights = torch.from_numpy(visit_weights(game, episodes, advantages.ravel()))
    return -(weights * log_policy).sum(), {"reward": float(rewards.mean()), "dead_groups": float(dead.mean())}


def full_group(log_policy: Tensor, update: Update) -> tuple[Tensor, Metrics]:
    keys = update.keys(update.arm.branch_episodes)
    loss, metrics = full_group_loss(log_policy, update.game, update.reward, keys, update.company)
    return loss - update.entropy_bonus * mean_entropy(log_policy), metrics


def grpo(log_policy: Tensor, update: Update) -> tuple[Tensor, Metrics]:
    size = update.arm.group_size
    keys = update.keys(update.arm.groups * size)
    loss, metrics = grpo_loss(log_policy, update.game, update.reward, keys, size, update.company)
    return loss - update.entropy_bonus * mean_entropy(log_policy), metrics


def natural(log_policy: Tensor, update: Update) -> tuple[Tensor, Metrics]:
    """The cross-entropy from the target to the table. Every row counts the same, however rare it is."""
    arm, logs, keys = update.arm, log_policy.detach().numpy(), update.keys(update.arm.branch_episodes)
    found = credit(update.game, np.exp(logs), update.reward, keys, update.company)
    target = natural_target(logs, found, arm.step_size, arm.visit_prior, update.entropy_bonus)
    earned = update.reward(play_table(update.game, np.exp(logs), keys, update.company).outcomes)
    return -(torch.from_numpy(target) * log_policy).sum(dim=1).mean(), {"reward": float(earned.mean())}


def mean_entropy(log_policy: Tensor) -> Tensor:
    return -(log_policy.exp() * log_policy).sum(dim=1).mean()


LOSSES = {"full_group": full_group, "grpo": grpo, "natural": natural}
"""By an arm's `objective`."""
