"""Every checkpoint of a run plays the dev games."""

from fullgroup.dining.evaluate import sweep_philosopher
from fullgroup.pipeline.planned import PlannedJob


def main(job: PlannedJob) -> None:
    sweep_philosopher(job)
