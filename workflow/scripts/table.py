"""Builds one table from records."""

from fullgroup.analysis.tables import build_table
from fullgroup.pipeline.planned import PlannedJob


def main(job: PlannedJob) -> None:
    build_table(job)
