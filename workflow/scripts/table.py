"""Builds one table from records."""

from fullgroup.analysis.tables import build_table
from fullgroup.store.job import Job


def main(job: Job) -> None:
    build_table(job)
