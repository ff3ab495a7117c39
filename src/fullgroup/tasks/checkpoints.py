"""Scores a policy's checkpoint: by the dev reward of its choices, and among equals by expected reward."""

from collections import defaultdict
from collections.abc import Iterable

from fullgroup.store.records import Row
from fullgroup.tasks.logged import Values
from fullgroup.training.checkpoints import DevScores


def task_scores(choices: Iterable[Row], rewards: Iterable[Row]) -> DevScores:
    values, by_step = Values(rewards), defaultdict(list)
    for row in choices:
        by_step[row["step"]].append(row)
    return {
        step: (
            values.of((row["question_id"], row["subset"]) for row in rows),
            values.of((row["question_id"], row["probabilities"] or row["subset"]) for row in rows),
        )
        for step, rows in by_step.items()
    }
