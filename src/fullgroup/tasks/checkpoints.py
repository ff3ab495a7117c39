"""Scores a policy's checkpoint: by the dev reward of its choices, and among equals by expected reward."""

from collections import defaultdict

from fullgroup.pipeline.planned import PlannedJob
from fullgroup.tasks.logged import Values
from fullgroup.tasks.menus import read_rewards
from fullgroup.training.checkpoints import DevScores


def dev_scores(job: PlannedJob) -> DevScores:
    values, by_step = Values(read_rewards(job, "dev")), defaultdict(list)
    for row in job.read("choices"):
        by_step[row["step"]].append(row)
    return {
        step: (
            values.of((row["question_id"], row["subset"]) for row in rows),
            values.of((row["question_id"], row["probabilities"] or row["subset"]) for row in rows),
        )
        for step, rows in by_step.items()
    }
