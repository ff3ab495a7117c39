"""GRPO on a head with a logit for each tool, until its calls are spent.

A run depends on its seed and the reasoner's answers alone. So one that was cut off starts over, and gets
back to where it was on cached answers.
"""

import math
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field

import numpy as np
from scipy.special import entr, expit, logit

from fullgroup.policies.tool_logits import as_subsets, draw, likeliest
from fullgroup.randomness import derive_rng
from fullgroup.selection.on_demand.calls import Calls, Wanted
from fullgroup.selection.on_demand.settings import CHECKS, DemandArm, budget
from fullgroup.selection.rewards import parsimony_reward
from fullgroup.store.records import Row
from fullgroup.subsets import SubsetMenu
from fullgroup.training.advantages import group_advantages
from fullgroup.training.checkpoints import DevScores
from fullgroup.training.order import batch_at
from fullgroup.training.settings import SubsetReward

_FIRST_TOOLS, _CONSTANT = 3, 0.3


@dataclass
class Trained:
    weight: np.ndarray
    """[tools, size], at the checkpoint that dev picks."""
    bias: np.ndarray
    scores: DevScores = field(default_factory=dict)
    log: list[Row] = field(default_factory=list)


@dataclass(frozen=True)
class Split:
    vectors: np.ndarray
    calls: Calls


def train_on_demand(
    arm: DemandArm,
    seed: int,
    menu: SubsetMenu,
    reward: SubsetReward,
    train: Split,
    dev: Split,
    report: Callable[[Row, float], None] = lambda row, progress: None,
) -> Trained:
    """`report` hears of each update, and of the share of the run that is done."""
    count, calls, rng = len(train.vectors), train.calls, derive_rng("draws", seed)
    most_calls, steps, batch = budget(arm.most_calls, count), arm.updates(count), arm.batch(count)
    centre, scale = _standardiser(train.vectors)
    features = np.pad((train.vectors - centre) / scale, ((0, 0), (0, 1)), constant_values=_CONSTANT)
    weights = np.zeros((features.shape[1], menu.tools))
    weights[-1] = logit(min(_FIRST_TOOLS, menu.largest / 2) / menu.tools) / _CONSTANT
    adam, found = _Adam(weights), Trained(weights, weights)
    step, progress = 0, 0.0
    while progress < 1:
        rows = np.array(batch_at(step, batch, count, seed))
        logits = features[rows] @ weights
        drawn = draw(logits, menu.largest, arm.group_size, rng)
        groups = [
            [(row, subset) for subset in own]
            for row, own in zip(rows.tolist(), as_subsets(drawn).tolist(), strict=True)
        ]
        kept = _affordable(groups, calls, most_calls)
        step, before = step + 1, progress
        row: Row = {"step": step, "reward": None}
        if kept:
            marks = calls.marks([one for group in groups[:kept] for one in group]).reshape(kept, -1)
            rewards = _rewards(marks, drawn[:kept], reward)
            gradient, metrics = _grpo(logits[:kept], drawn[:kept], rewards, arm.entropy_bonus)
            rate = arm.learning_rate * (1 - progress)
            adam.step(features[rows[:kept]].T @ gradient / len(rows), rate)
            row |= metrics | {"learning_rate": rate}
        progress = 1.0 if kept < len(rows) else max(calls.made / most_calls, step / steps)
        if int(CHECKS * progress) > int(CHECKS * before):
            weight = (weights[:-1] / scale[:, None]).T.astype(np.float32)
            bias = (_CONSTANT * weights[-1] - weight @ centre).astype(np.float32)
            score = _dev_score(dev.vectors @ weight.T + bias, menu, dev.calls)
            if all(score > other for other in found.scores.values()):
                found.weight, found.bias = weight, bias
            found.scores[step] = score
        found.log.append(row | {"calls": calls.made, "dev_calls": dev.calls.made})
        report(found.log[-1], progress)
    return found


def _grpo(logits: np.ndarray, drawn: np.ndarray, rewards: np.ndarray, bonus: float) -> tuple[np.ndarray, Row]:
    """The gradient by the logits of -[mean of advantage × log q + β × the tools' summed entropies].

    A group's advantages sum to 0, so q's normaliser drops out.
    """
    advantages, dead = group_advantages(rewards)
    pushes, p = (advantages[..., None] * drawn).mean(1), expit(logits)
    entropy = (entr(p) + entr(1 - p)).sum(1).mean()
    loss = -((pushes * logits).sum(1).mean() + bonus * entropy)
    metrics = {"loss": loss, "reward": rewards.mean(), "entropy": entropy, "dead_groups": dead.mean()}
    return bonus * logits * p * (1 - p) - pushes, {name: float(value) for name, value in metrics.items()}


def _rewards(marks: np.ndarray, drawn: np.ndarray, reward: SubsetReward) -> np.ndarray:
    costs = np.array(reward.costs or np.ones(drawn.shape[-1]))
    return parsimony_reward(marks, drawn @ costs / (costs.sum() or 1), reward.weight)


def _affordable(groups: Sequence[Wanted], calls: Calls, most_calls: int) -> int:
    """How many of the groups, from the first, the calls that are left can pay for."""
    missing: set[tuple[int, int]] = set()
    for index, group in enumerate(groups):
        missing |= calls.missing(group)
        if calls.made + len(missing) > most_calls:
            return index
    return len(groups)


def _dev_score(logits: np.ndarray, menu: SubsetMenu, calls: Calls) -> tuple[float, float]:
    """Accuracy, and among equals fewer tools, as for any selector."""
    chosen = likeliest(logits, menu.largest)
    marks = calls.marks(list(enumerate(as_subsets(chosen).tolist())))
    return float(marks.mean()), -float(chosen.sum(1).mean())


def _standardiser(vectors: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """As for any head: the centre, and a scale for each dimension that makes the mean length 1."""
    centre, deviation = vectors.mean(0, dtype=float), vectors.std(0, dtype=float)
    scale = np.maximum(deviation, max(float(np.median(deviation)), 1e-4 * np.abs(vectors[0]).mean(), 1e-12))
    return centre, scale * max(np.linalg.norm((vectors - centre) / scale, axis=1).mean(), 1)


class _Adam:
    def __init__(self, weights: np.ndarray) -> None:
        self._weights, self._steps = weights, 0
        self._mean, self._square = np.zeros_like(weights), np.zeros_like(weights)

    def step(self, gradient: np.ndarray, rate: float) -> None:
        self._steps += 1
        self._mean += 0.1 * (gradient - self._mean)
        self._square += 0.001 * (gradient**2 - self._square)
        unbiased = math.sqrt(1 - 0.999**self._steps) / (1 - 0.9**self._steps)
        self._weights -= rate * unbiased * self._mean / (np.sqrt(self._square) + 1e-9)
