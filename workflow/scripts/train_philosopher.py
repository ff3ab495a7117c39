"""Trains one dining arm with one seed, with the trainer of its `mode`."""

from fullgroup.store.job import Job


def main(job: Job) -> None:
    job.part("trainer")(job)
