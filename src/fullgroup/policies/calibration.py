"""What dev prompts set for a trained policy: a temperature for its probabilities, and where it abstains."""

import math
from collections.abc import Sequence
from typing import Any

import numpy as np

from fullgroup.policies.policy_file import PolicyFile

KEPT = 0.95
"""The share of prompts like those of dev that abstaining lets through."""
_WIDEST = 1000
"""A temperature lies between this and its inverse."""
_BINS = 10

Vectors = Sequence[Any] | np.ndarray
"""A number for each entry of each prompt's menu."""


def with_dev(
    saved: PolicyFile, score: float, log_q: Vectors | None, rewards: Vectors | None, familiarity: Vectors
) -> PolicyFile:
    """`score` is the reward of its choices on dev. A log's unknown `rewards` are None or NaN."""
    found = {"dev_score": score, "abstain_below": abstaining_threshold(familiarity)}
    if log_q is not None and rewards is not None and (right := right_entries(rewards)):
        rows = [np.asarray(log_q[row], float) for row in right]
        hits = sum(int(row.argmax()) == entry for row, entry in zip(rows, right.values(), strict=True))
        found["calibration"] = fit_temperature(rows, hits)
    return saved.model_copy(update=found)


def right_entries(rewards: Vectors) -> dict[int, int]:
    """By row, the one entry that is right, where all the others are worth the same.

    Empty unless nearly all rows have one: under graded rewards, a probability is no chance of being right.
    """
    right = {}
    for row, own in enumerate(np.asarray(row, float) for row in rewards):
        if len(own) > 1 and (own > own.min()).sum() == 1:
            right[row] = int(own.argmax())
    return right if len(right) >= 0.9 * len(rewards) else {}


def tempered(log_q: np.ndarray, temperature: float) -> np.ndarray:
    """Probabilities along the last axis."""
    weights = np.exp((log_q - log_q.max(-1, keepdims=True)).astype(float) / temperature)
    return weights / weights.sum(-1, keepdims=True)


def logs(probabilities: Sequence[float] | np.ndarray) -> np.ndarray:
    """Of recorded probabilities, in which 0 is a number too small to store."""
    return np.log(np.maximum(probabilities, 1e-300))


def fit_temperature(log_q: Sequence[np.ndarray], hits: int) -> float:
    """The temperature at which the choices' mean probability is the share of them that is right.

    That share counts one more hit and one more miss, so a dev set without a mistake does not give certainty.
    """
    by_size = [np.stack([row for row in log_q if len(row) == size]) for size in sorted({*map(len, log_q)})]
    wanted, low, high = (hits + 1) / (len(log_q) + 2), -math.log(_WIDEST), math.log(_WIDEST)
    while high - low > 1e-4:
        middle = (low + high) / 2
        found = sum(tempered(rows, math.exp(middle)).max(-1).sum() for rows in by_size) / len(log_q)
        low, high = (middle, high) if found > wanted else (low, middle)
    return math.exp((low + high) / 2)


def calibration_error(confidence: Sequence[float], is_right: Sequence[bool]) -> float:
    """The expected gap between a choice's probability and the share that is right, in ten equal ranges."""
    claimed = np.asarray(confidence, float)
    bins = np.minimum(claimed * _BINS, _BINS - 1).astype(int)
    return float(np.abs(np.bincount(bins, claimed - np.asarray(is_right))).sum() / len(claimed))


def abstaining_threshold(familiarity: Vectors) -> float:
    """A new prompt like these is as likely to take any place among them, so 1 in 20 at most falls below."""
    ordered = np.sort(np.asarray(familiarity, float))
    place = max(math.floor((1 - KEPT) * (len(ordered) + 1)) - 1, 0)
    return float(ordered[place]) - 1e-5  # a batch of another size rounds otherwise
