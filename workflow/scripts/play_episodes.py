"""An untrained model, or a reference agent, plays the test games."""

from fullgroup.pipeline.planned import PlannedJob


def main(job: PlannedJob) -> None:
    job.part("player")(job)
