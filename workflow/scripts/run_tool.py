"""Runs one tool on a suite's questions."""

from fullgroup.selection.tools.run import run_tool
from fullgroup.store.job import Job


def main(job: Job) -> None:
    run_tool(job)
