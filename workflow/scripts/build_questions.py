"""Builds a suite's questions and references, with the builder of its `loader`."""

from fullgroup.store.job import Job


def main(job: Job) -> None:
    job.part("builder")(job)
