"""Draws one figure from its table."""

from fullgroup.analysis.figures.build import save_figure
from fullgroup.analysis.formats import read_csv
from fullgroup.analysis.settings import FigureSettings
from fullgroup.pipeline.job import Job


def main(job: Job[FigureSettings]) -> None:
    rows = read_csv(job.input("table"))
    save_figure(job.settings.name, rows, job.settings.confidence, job.outputs)
