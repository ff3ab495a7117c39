"""Each objective's loss on a whole batch, for several heads at once.

`log_q` is [prompts, heads, entries], and the loss [prompts, heads]. The heads share their random draws.
"""

from collections.abc import Callable
from dataclasses import dataclass, field

import numpy as np
import torch
from torch import Tensor

from fullgroup.config.training import MenuTraining
from fullgroup.training.advantages import group_advantages
from fullgroup.training.scored_menu import entropy

NEVER = -1e4
"""The logit of an entry that a row does not offer. With -inf, the entropy would be NaN."""


@dataclass(frozen=True)
class Batch:
    log_q: Tensor
    rewards: Tensor
    """[prompts, 1, entries], with 0 where an entry is not offered."""
    offered: Tensor
    luck: Tensor
    """A random number for each row, the same at every visit."""
    rng: np.random.Generator
    metrics: dict[str, Tensor]
    """An objective may add a number for each head."""
    drawn: list[Tensor] = field(default_factory=list)
    """An objective that samples adds the entries whose rewards it read."""

    def noise(self) -> Tensor:
        return self.rewards.new_tensor(self.rng.gumbel(size=self.rewards.shape))

    def extreme(self, sign: int) -> Tensor:
        """Each row's highest reward, or with -1 its lowest."""
        return sign * (sign * self.rewards).masked_fill(~self.offered, -torch.inf).amax(-1, keepdim=True)

    def best(self) -> Tensor:
        """Each row keeps one of its equally good entries."""
        return _nth(self.offered & (self.rewards == self.extreme(1)), self.luck)

    def log_q_of(self, entries: Tensor) -> Tensor:
        return self.log_q.gather(-1, entries.expand(-1, self.log_q.shape[1], -1))


def fgpo(batch: Batch, arm: MenuTraining, bonus: Tensor) -> Tensor:
    """-[Σ q(a) r(a) + β H(q)]"""
    return -(batch.log_q.exp() * (batch.rewards - bonus[:, None] * batch.log_q)).sum(-1)


def log_reward(batch: Batch, arm: MenuTraining, bonus: Tensor) -> Tensor:
    lowest = batch.extreme(-1)
    span = batch.extreme(1) - lowest
    scaled = torch.where(span > 0, (batch.rewards - lowest) / span, 1) * batch.offered
    return -(batch.log_q + scaled.log()).logsumexp(-1) - bonus * entropy(batch.log_q)


def k_subset(batch: Batch, arm: MenuTraining, bonus: Tensor) -> Tensor:
    drawn = (batch.noise() + NEVER * ~batch.offered).topk(min(arm.k, batch.rewards.shape[-1])).indices
    batch.drawn.append(drawn)
    log_q = batch.log_q_of(drawn).log_softmax(-1)
    return -((log_q.exp() * batch.rewards.gather(-1, drawn)).sum(-1) + bonus * entropy(log_q))


def grpo(batch: Batch, arm: MenuTraining, bonus: Tensor) -> Tensor:
    below = batch.log_q.detach().exp().cumsum(-1)
    luck = below.new_tensor(batch.rng.uniform(1e-7, 1, (len(below), 1, arm.group_size)))
    draws = torch.searchsorted(below, luck * below[..., -1:]).clamp(max=below.shape[-1] - 1)
    batch.drawn.append(draws)
    advantages, dead = group_advantages(batch.rewards.expand_as(below).gather(-1, draws).cpu().numpy())
    batch.metrics["dead_groups"] = torch.as_tensor(dead.mean(0))
    return -((below.new_tensor(advantages) * batch.log_q_of(draws)).mean(-1) + bonus * entropy(batch.log_q))


def sft(batch: Batch, arm: MenuTraining, bonus: Tensor) -> Tensor:
    if arm.sft_target == "best":
        return -batch.log_q_of(batch.best())[..., 0]
    odds = (batch.rewards + batch.noise()).masked_fill(~batch.offered, -torch.inf)
    return -batch.log_q_of(odds.argmax(-1, keepdim=True))[..., 0]


def dpo(batch: Batch, arm: MenuTraining, bonus: Tensor) -> Tensor:
    """The best entry against a drawn worse one. The reference is the untrained head, which is uniform."""
    is_worse = batch.offered & (batch.rewards < batch.extreme(1))
    worse = _nth(is_worse, batch.luck.new_tensor(batch.rng.random(len(is_worse))))
    margin = (batch.log_q_of(batch.best()) - batch.log_q_of(worse))[..., 0]
    return -torch.nn.functional.logsigmoid(arm.dpo_beta * margin) * is_worse.any(-1)


def _nth(allowed: Tensor, luck: Tensor) -> Tensor:
    """One of each row's allowed entries, by a number from 0 to 1."""
    counts = allowed.cumsum(-1)
    return (counts > (luck[:, None, None] * counts[..., -1:]).floor()).byte().argmax(-1, keepdim=True)


LOSSES: dict[str, Callable[[Batch, MenuTraining, Tensor], Tensor]] = {
    loss.__name__: loss for loss in (fgpo, log_reward, k_subset, grpo, sft, dpo)
}
