"""Scores a policy's checkpoint: by the dev reward of its choices, and among equals by expected reward."""

from collections import defaultdict
from statistics import fmean

from fullgroup.store.job import Job
from fullgroup.tasks.menus import rewards_by_id
from fullgroup.training.checkpoints import DevScores, mean_scores


def dev_scores(job: Job) -> DevScores:
    rewards = rewards_by_id(job)
    by_step = defaultdict(list)
    for row in job.read("choices"):
        menu = rewards[row["question_id"]]
        earned = min(menu) if row["subset"] is None else menu[row["subset"]]
        expected = fmean(menu, row["probabilities"]) if row["probabilities"] else earned
        by_step[row["step"]].append((earned, expected))
    return mean_scores(by_step)
