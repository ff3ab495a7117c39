"""A reasoner answers a shard of questions with every subset of tools."""

from fullgroup.pipeline.planned import PlannedJob
from fullgroup.selection.outcomes import enumerate_outcomes


def main(job: PlannedJob) -> None:
    enumerate_outcomes(job)
