"""Picks a run's best checkpoint on dev."""

from fullgroup.dining.checkpoints import philosopher_scores
from fullgroup.pipeline.job import Job
from fullgroup.selection.checkpoints import selector_scores
from fullgroup.tasks.checkpoints import task_scores
from fullgroup.tasks.menus import read_rewards
from fullgroup.training.checkpoints import checkpoint_rows
from fullgroup.training.settings import Run


def main(job: Job[Run]) -> None:
    if "episodes" in job.inputs:
        scores = philosopher_scores(job.read("episodes"))
    elif "outcomes" in job.inputs:
        scores = selector_scores(job.input("choices"), job.read("outcomes"))
    else:
        scores = task_scores(job.input("choices"), read_rewards(job.input("rewards"), "dev"))
    run = job.settings
    job.write("checkpoints", checkpoint_rows(run.name, run.seed, scores, job.read("training")))
