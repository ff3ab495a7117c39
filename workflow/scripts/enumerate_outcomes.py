"""A reasoner answers a shard of questions with every subset of tools."""

from fullgroup.selection.outcomes import enumerate_outcomes
from fullgroup.store.job import Job


def main(job: Job) -> None:
    enumerate_outcomes(job)
