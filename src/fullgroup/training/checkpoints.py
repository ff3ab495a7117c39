"""Which updates are checkpoints, and which checkpoint is chosen. Imports no torch."""

import math
from collections.abc import Iterable, Mapping, Sequence
from pathlib import Path
from statistics import fmean
from typing import Any

from fullgroup.config.training import CHECKPOINT_EVERY, MOST_CHECKPOINTS

DevScores = dict[int, tuple[float, ...]]
"""By step, a checkpoint's dev score and then its tie-breakers."""


def checkpoint_steps(steps: int, every: int) -> list[int]:
    """Updates and dev prompts both grow with the data, so by default a long run spaces them out."""
    if every == CHECKPOINT_EVERY:
        every *= math.ceil(steps / (every * MOST_CHECKPOINTS)) or 1
    return [*range(every, steps, every), steps]


def trained_steps(training: Path) -> list[int]:
    """Every checkpoint of the run that wrote this record."""
    from fullgroup.store.records import read_provenance

    return read_provenance(training)["checkpoints"]


def selected_step(checkpoints: Iterable[Mapping[str, Any]]) -> int:
    """The chosen one, among the rows of a record `checkpoints`."""
    return next(row["step"] for row in checkpoints if row["selected"])


def mean_scores(by_step: Mapping[int, Sequence[tuple[float, ...]]]) -> DevScores:
    return {step: tuple(map(fmean, zip(*results, strict=True))) for step, results in by_step.items()}


def checkpoint_rows(
    arm: str, seed: int, scores: DevScores, training_rows: Sequence[Mapping[str, Any]]
) -> list[dict[str, Any]]:
    """The earliest of equals wins."""
    steps = sorted(scores)
    selected = max(steps, key=scores.__getitem__)
    peak = None
    if rewarded := [row for row in training_rows if row["reward"] is not None]:
        # An update's reward is measured before the update is applied.
        best = max(rewarded, key=lambda row: (row["reward"], -row["step"]))["step"] - 1
        peak = min(steps, key=lambda step: abs(step - best))
    return [
        {
            "arm": arm,
            "seed": seed,
            "step": step,
            "dev_score": scores[step][0],
            "selected": step == selected,
            "final": step == steps[-1],
            "peak": step == peak,
        }
        for step in steps
    ]
