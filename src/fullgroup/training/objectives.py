"""Losses on one menu. `log_q` is the policy's log-probability of each entry."""

from typing import TYPE_CHECKING

import numpy as np
import torch
from torch import Tensor

from fullgroup.training.advantages import group_advantages
from fullgroup.training.scored_menu import ScoredMenu, draw_best, entropy

if TYPE_CHECKING:
    from fullgroup.training.arguments import FGPOConfig


def fgpo_loss(log_q: Tensor, rewards: Tensor, entropy_bonus: float) -> Tensor:
    """-[Σ q(a) r(a) + β H(q)]"""
    return -((log_q.exp() * rewards).sum(-1) + entropy_bonus * entropy(log_q))


def grpo_loss(log_q: Tensor, draws: Tensor, advantages: Tensor, entropy_bonus: float) -> Tensor:
    """-[mean over the group of A(a) log q(a) + β H(q)], for entries a drawn from q."""
    return -((advantages * log_q[draws]).mean(-1) + entropy_bonus * entropy(log_q))


def format_loss(scores: Tensor, lengths: Tensor) -> Tensor:
    """Cross-entropy against the uniform choice: it moves mass onto the menu, and favours no entry."""
    return -scores.sum() / lengths.sum()


def fgpo(menu: ScoredMenu, args: "FGPOConfig") -> Tensor:
    return fgpo_loss(menu.log_q, menu.log_q.new_tensor(menu.rewards), args.entropy_bonus)


def log_reward(menu: ScoredMenu, args: "FGPOConfig") -> Tensor:
    """-[log Σ q(a) r̃(a) + β H(q)], with r̃ the rewards scaled to run from 0 to 1."""
    loss = -args.entropy_bonus * entropy(menu.log_q)
    if span := np.ptp(menu.rewards):
        scaled = menu.log_q.new_tensor((menu.rewards - menu.rewards.min()) / span)
        loss = loss - (menu.log_q + scaled.log()).logsumexp(-1)
    return loss


def grpo(menu: ScoredMenu, args: "FGPOConfig") -> Tensor:
    # Gumbel draws, unlike `choice`, survive NaN probabilities, which the loss then reports.
    noise = menu.rng.gumbel(size=(args.num_generations, len(menu.rewards)))
    draws = (menu.log_q.detach().cpu().numpy() + noise).argmax(-1)
    advantages, dead = group_advantages(menu.rewards[draws])
    menu.metrics["dead_groups"] = float(dead)
    return grpo_loss(
        menu.log_q, torch.as_tensor(draws), menu.log_q.new_tensor(advantages), args.entropy_bonus
    )


def reply_format(menu: ScoredMenu, args: "FGPOConfig") -> Tensor:
    assert menu.scores is not None
    return format_loss(menu.scores, menu.lengths)


def sft_target(rewards: np.ndarray, args: "FGPOConfig", rng: np.random.Generator) -> int:
    """A best entry, or one drawn by the softmax of the rewards."""
    if args.sft_target == "best":
        return draw_best(rewards, rng)
    return int((rewards + rng.gumbel(size=len(rewards))).argmax())


def draw_subset(count: int, args: "FGPOConfig", rng: np.random.Generator) -> list[int]:
    return list(range(count)) if count <= args.k else sorted(rng.choice(count, args.k, replace=False))
