"""Builds a suite's questions and references, with the builder of its `loader`."""

from fullgroup.pipeline.planned import PlannedJob


def main(job: PlannedJob) -> None:
    job.part("builder")(job)
