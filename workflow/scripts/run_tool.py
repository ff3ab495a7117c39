"""Runs one tool on a suite's questions."""

from fullgroup.pipeline.planned import PlannedJob
from fullgroup.selection.tools.run import run_tool


def main(job: PlannedJob) -> None:
    run_tool(job)
