"""Picks a grid's best point on dev."""

from fullgroup.pipeline.job import Job
from fullgroup.training.grids import grid_rows
from fullgroup.training.settings import GridSettings


def main(job: Job[GridSettings]) -> None:
    job.write("grid", grid_rows(job.settings, job.read("checkpoints")))
