"""Puts a record that came from a pack in place."""

from fullgroup.store.job import Job
from fullgroup.store.pack import copy_record


def main(job: Job) -> None:
    copy_record(job)
