"""Builds the report from the tables and figures."""

from fullgroup.analysis.report.build import build_report
from fullgroup.store.job import Job


def main(job: Job) -> None:
    build_report(job)
