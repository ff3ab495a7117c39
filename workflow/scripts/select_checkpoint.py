"""Picks a run's best checkpoint on dev."""

from fullgroup.pipeline.planned import PlannedJob
from fullgroup.training.checkpoints import checkpoint_rows
from fullgroup.training.settings import Run


def main(job: PlannedJob) -> None:
    run, scores = job.settings_as(Run), job.part("dev_scores")(job)
    job.write("checkpoints", checkpoint_rows(run.name, run.seed, scores, job.read("training")))
