"""Picks a grid's best point on dev."""

from fullgroup.pipeline.planned import PlannedJob
from fullgroup.training.grids import grid_rows
from fullgroup.training.settings import Picking


def main(job: PlannedJob) -> None:
    job.write("grid", grid_rows(job.settings_as(Picking), job.read("checkpoints")))
