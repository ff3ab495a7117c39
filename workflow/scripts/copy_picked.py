"""Copies a record or the adapter of a grid's best point to the arm's own name."""

from fullgroup.store.job import Job
from fullgroup.training.grids import copy_picked


def main(job: Job) -> None:
    copy_picked(job)
