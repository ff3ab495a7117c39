"""A user's objective, which takes one menu, on a batch of several heads."""

from functools import partial
from types import SimpleNamespace

import numpy as np
import torch
from torch import Tensor

from fullgroup.config.training import MenuTraining
from fullgroup.training.heads.losses import Batch
from fullgroup.training.own_objective import OwnLoss
from fullgroup.training.scored_menu import ScoredMenu

Found = tuple[Tensor, dict[str, Tensor]]


class BatchLoss:
    """`torch.vmap` serves all heads with one call a menu, unless the function reads a tensor's value."""

    def __init__(self, loss: OwnLoss) -> None:
        self._loss = loss
        self._can_map: bool | None = None

    def __call__(self, batch: Batch, arm: MenuTraining, bonus: Tensor) -> Tensor:
        offered, rewards = batch.offered[:, 0], batch.rewards[:, 0].double().cpu().numpy()
        found = []
        for log_q, own, worth in zip(batch.log_q.unbind(), offered, rewards, strict=True):
            if not own.all():
                log_q, worth = log_q[:, own], worth[own.cpu().numpy()]
            found.append(
                self._heads(partial(self._menu, arm, worth, int(batch.rng.integers(2**63))), log_q, bonus)
            )
        for name in {name for _, metrics in found for name in metrics}:
            batch.metrics[name] = torch.stack([own[name].detach() for _, own in found if name in own]).mean(0)
        if self._can_map is None:  # the first batch goes head by head, where a faulty loss is named
            self._can_map = len(bonus) > 1
        return torch.stack([loss for loss, _ in found])

    def _heads(self, menu: "partial[Found]", log_q: Tensor, bonus: Tensor) -> Found:
        if self._can_map:
            try:
                return torch.vmap(menu)(log_q, bonus)
            except (RuntimeError, TypeError, ValueError):
                self._can_map = False
        each = list(map(menu, log_q.unbind(), bonus.tolist()))
        shared = set.intersection(*(set(metrics) for _, metrics in each))
        return torch.stack([loss for loss, _ in each]), {
            n: torch.stack([m[n] for _, m in each]) for n in shared
        }

    def _menu(self, arm: MenuTraining, rewards: np.ndarray, seed: int, log_q: Tensor, bonus: float) -> Found:
        """The heads share their random draws."""
        lengths, rng = log_q.new_ones(len(rewards)), np.random.default_rng(seed)
        menu = ScoredMenu(log_q, lengths, log_q, rewards.copy(), rng, {})
        args = SimpleNamespace(entropy_bonus=bonus, temperature=1.0, num_generations=arm.group_size, k=arm.k)
        loss = self._loss.unchecked(menu, args) if self._can_map else self._loss(menu, args)
        zero = log_q.new_zeros(())
        return (zero + loss).reshape(()), {name: zero + value for name, value in menu.metrics.items()}
