"""Makes the test choices of the methods that need no training."""

from fullgroup.pipeline.planned import PlannedJob


def main(job: PlannedJob) -> None:
    job.part("baselines")(job)
