"""Trains one dining arm with one seed, with the trainer of its `mode`."""

from fullgroup.pipeline.planned import PlannedJob


def main(job: PlannedJob) -> None:
    job.part("trainer")(job)
