"""Plays the tables at which different agents sit together."""

from fullgroup.dining.mixed import play_mixed_tables
from fullgroup.pipeline.planned import PlannedJob


def main(job: PlannedJob) -> None:
    play_mixed_tables(job)
