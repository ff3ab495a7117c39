"""Every checkpoint of a run plays the dev games."""

from fullgroup.dining.evaluate import sweep_philosopher
from fullgroup.store.job import Job


def main(job: Job) -> None:
    sweep_philosopher(job)
