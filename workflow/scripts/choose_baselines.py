"""Makes the test choices of the methods that need no training."""

from fullgroup.store.job import Job


def main(job: Job) -> None:
    job.part("baselines")(job)
