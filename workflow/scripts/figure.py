"""Draws one figure from its table."""

from fullgroup.analysis.figures.build import build_figure
from fullgroup.pipeline.planned import PlannedJob


def main(job: PlannedJob) -> None:
    build_figure(job)
