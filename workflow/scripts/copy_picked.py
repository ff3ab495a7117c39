"""Copies a record or the adapter of a grid's best point to the arm's own name."""

from fullgroup.pipeline.planned import PlannedJob
from fullgroup.training.grids import copy_picked


def main(job: PlannedJob) -> None:
    copy_picked(job)
