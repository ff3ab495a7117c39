"""Copies the study's records and config into a pack."""

from fullgroup.store.job import Job
from fullgroup.store.pack import pack


def main(job: Job) -> None:
    pack(job)
