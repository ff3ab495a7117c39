"""Reads and splits a task's file."""

from fullgroup.pipeline.planned import PlannedJob
from fullgroup.tasks.build import build_menus


def main(job: PlannedJob) -> None:
    build_menus(job)
