"""A run's selected and final checkpoints play the test games."""

from fullgroup.dining.evaluate import evaluate_philosopher
from fullgroup.pipeline.planned import PlannedJob


def main(job: PlannedJob) -> None:
    evaluate_philosopher(job)
