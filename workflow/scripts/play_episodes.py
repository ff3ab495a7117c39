"""An untrained model, or a reference agent, plays the test games."""

from fullgroup.store.job import Job


def main(job: Job) -> None:
    job.part("player")(job)
