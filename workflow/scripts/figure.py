"""Draws one figure from its table."""

from fullgroup.analysis.figures.build import build_figure
from fullgroup.store.job import Job


def main(job: Job) -> None:
    build_figure(job)
