"""Trains a head for each rate and entropy bonus, side by side, and keeps the mean of dev's best third.

The single best of so many is partly the luckiest, and does worse on new prompts than that mean.
"""

import math
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field
from itertools import product

import numpy as np
import torch
from torch import Tensor

from fullgroup.config.objectives import Objective
from fullgroup.config.training import MenuTraining
from fullgroup.errors import UserError
from fullgroup.randomness import derive_rng
from fullgroup.store.records import Row
from fullgroup.training.checkpoints import DevScores
from fullgroup.training.heads.problem import Problem
from fullgroup.training.order import batch_at

RATES = (0.02, 0.05, 0.15)
BONUSES = (0.01, 0.03, 0.1, 0.3)
"""In units of the loss."""
_EPOCHS, _FEWEST_UPDATES, _MOST_UPDATES = 6, 600, 6000
_CHECKS, _LOGS = 12, 100


@dataclass(frozen=True)
class Fitted:
    weights: Tensor
    learning_rate: float
    entropy_bonus: float
    """With the rate and the log, of the best head in the mean."""
    step: int
    scores: DevScores
    """Of the mean, at each check."""
    log: list[Row]
    each: dict[tuple[float, float], DevScores] = field(default_factory=dict)
    """By rate and entropy bonus, the scores of that head alone."""

    @property
    def score(self) -> float:
        return self.scores[self.step][0]


def settings_to_try(arm: MenuTraining, objective: Objective, unit: float) -> list[tuple[float, float]]:
    """Every objective gets as many: one that has no entropy bonus tries more rates."""
    searched = arm.search or ()
    if "entropy_bonus" not in objective.settings:
        rates = np.geomspace(RATES[0] / 10, 3 * RATES[-1], len(RATES) * len(BONUSES)).round(4).tolist()
        return [(rate, 0.0) for rate in (rates if "learning_rate" in searched else [arm.learning_rate])]
    bonuses = (
        [float(f"{unit * bonus:.3g}") for bonus in BONUSES]
        if "entropy_bonus" in searched
        else [arm.entropy_bonus]
    )
    return list(product(RATES if "learning_rate" in searched else [arm.learning_rate], bonuses))


def updates(arm: MenuTraining, prompts: int) -> int:
    epoch = math.ceil(prompts / arm.batch_size)
    if "steps" in (arm.search or ()):
        return min(max(_EPOCHS * epoch, _FEWEST_UPDATES), _MOST_UPDATES)
    return arm.steps or arm.epochs * epoch


def search(problem: Problem, train: Tensor, dev: Tensor, start: Tensor | None = None) -> Fitted:
    """`train` and `dev` are features. Every head begins as `start`, or else uniform."""
    arm = problem.arm
    if not arm.learns:
        weights = torch.zeros(train.shape[1], 1, problem.columns)
        return Fitted(weights, 0, 0, 0, {0: problem.dev_scores(dev, weights)[0]}, [])
    tried, steps = settings_to_try(arm, problem.objective, problem.unit), updates(arm, len(train))
    rates, bonuses = torch.tensor(tried).T
    weights = torch.zeros(train.shape[1], len(tried), problem.columns) + (0 if start is None else start)
    weights.requires_grad_()
    adam, rng = _Adam(weights), derive_rng("draws", problem.seed)
    scores: DevScores = {}
    alone: dict[tuple[float, float], DevScores] = {setting: {} for setting in tried}
    logs, best = {}, None
    with _without_denormals():
        for step in range(1, steps + 1):
            rows = np.array(batch_at(step - 1, min(arm.batch_size, len(train)), len(train), problem.seed))
            logits, is_logged = problem.logits(train[rows], weights), _is_due(step, steps, _LOGS)
            loss, metrics = problem.loss(logits, rows, bonuses, rng, is_logged)
            rate = rates * (1 - (step - 1) / steps)
            adam.step(torch.autograd.grad(loss.sum() / problem.unit, weights)[0], rate[:, None])
            if is_logged:
                logs[step] = metrics | {"learning_rate": rate}
            if _is_due(step, steps, _CHECKS):
                if not weights.isfinite().all():
                    raise UserError(
                        f"the head's weights are not numbers at update {step}; rescale the rewards"
                    )
                each = problem.dev_scores(dev, weights)
                for setting, score in zip(tried, each, strict=True):
                    alone[setting][step] = score
                ranked = sorted(range(len(tried)), key=each.__getitem__, reverse=True)
                mean = weights.detach()[:, ranked[: math.ceil(len(tried) / 3)]].mean(1, keepdim=True)
                (scores[step],) = problem.dev_scores(dev, mean)
                if best is None or scores[step] > scores[best[0]]:
                    best = step, ranked[0], mean
    assert best is not None
    step, head, kept = best
    log = [{"step": at} | {name: own[head].item() for name, own in row.items()} for at, row in logs.items()]
    return Fitted(kept, *tried[head], step, scores, log, alone)


def _is_due(step: int, steps: int, times: int) -> bool:
    return step * times // steps > (step - 1) * times // steps


class _Adam:
    """With a rate for each head, which torch's lacks."""

    def __init__(self, weights: Tensor) -> None:
        self._weights, self._steps = weights, 0
        self._mean, self._square = torch.zeros_like(weights), torch.zeros_like(weights)

    @torch.no_grad()
    def step(self, gradient: Tensor, rate: Tensor) -> None:
        self._steps += 1
        self._mean.lerp_(gradient, 0.1)
        self._square.mul_(0.999).addcmul_(gradient, gradient, value=0.001)
        unbiased = math.sqrt(1 - 0.999**self._steps) / (1 - 0.9**self._steps)
        divisor = torch.sqrt(self._square, out=gradient).add_(1e-9).div_(rate)
        self._weights.addcdiv_(self._mean, divisor, value=-unbiased)


@contextmanager
def _without_denormals() -> Iterator[None]:
    """A sure head has many probabilities near 1e-40, on which some processors are very slow."""
    torch.set_flush_denormal(True)
    try:
        yield
    finally:
        torch.set_flush_denormal(False)
