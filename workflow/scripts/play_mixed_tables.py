"""Plays the tables at which different agents sit together."""

from fullgroup.dining.mixed import play_mixed_tables
from fullgroup.store.job import Job


def main(job: Job) -> None:
    play_mixed_tables(job)
