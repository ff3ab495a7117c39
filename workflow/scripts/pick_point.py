"""Picks a grid's best point on dev."""

from fullgroup.store.job import Job
from fullgroup.training.grids import grid_rows
from fullgroup.training.settings import Picking


def main(job: Job) -> None:
    job.write("grid", grid_rows(job.settings_as(Picking), job.read("checkpoints")))
