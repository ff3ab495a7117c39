"""Reads and splits a task's file."""

from fullgroup.store.job import Job
from fullgroup.tasks.build import build_menus


def main(job: Job) -> None:
    build_menus(job)
