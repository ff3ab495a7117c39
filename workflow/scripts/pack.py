"""Copies the study's records and config into a pack."""

from fullgroup.pipeline.planned import PlannedJob
from fullgroup.store.pack import pack


def main(job: PlannedJob) -> None:
    pack(job)
