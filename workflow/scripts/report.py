"""Builds the report from the tables and figures."""

from fullgroup.analysis.report.build import build_report
from fullgroup.pipeline.planned import PlannedJob


def main(job: PlannedJob) -> None:
    build_report(job)
