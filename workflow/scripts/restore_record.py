"""Puts a record that came from a pack in place."""

from fullgroup.pipeline.planned import PlannedJob
from fullgroup.store.pack import copy_record


def main(job: PlannedJob) -> None:
    copy_record(job)
