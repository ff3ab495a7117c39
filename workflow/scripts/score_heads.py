"""Trains and tests a task's frozen head with all its seeds, and keeps only records."""

from fullgroup.pipeline.job import Job
from fullgroup.tasks.head_menus import task_menus
from fullgroup.training.heads.scores import score_heads
from fullgroup.training.heads.settings import ScoreSettings


def main(job: Job[ScoreSettings]) -> None:
    menus = task_menus(job.settings, job.input("menus"), job.input("rewards"))
    for kind, rows in score_heads(job.settings, menus, job.input("embeddings")).items():
        job.write(kind, rows)
