"""Scores a selector's checkpoint: by dev accuracy, and among equals by fewer tools."""

from collections import defaultdict

from fullgroup.pipeline.planned import PlannedJob
from fullgroup.selection.outcome_table import correct_by_question, question_key
from fullgroup.training.checkpoints import DevScores, mean_scores


def dev_scores(job: PlannedJob) -> DevScores:
    correct = correct_by_question(job.read("outcomes"))
    by_step = defaultdict(list)
    for row in job.read("choices"):
        by_step[row["step"]].append((correct[question_key(row)][row["subset"]], -row["subset"].bit_count()))
    return mean_scores(by_step)
