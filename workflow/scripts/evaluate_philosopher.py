"""A run's selected and final checkpoints play the test games."""

from fullgroup.dining.evaluate import evaluate_philosopher
from fullgroup.store.job import Job


def main(job: Job) -> None:
    evaluate_philosopher(job)
