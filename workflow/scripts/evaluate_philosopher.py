"""A run's selected and final checkpoints play the test games."""

from fullgroup.dining.evaluate import play_model
from fullgroup.dining.settings import PlaySettings
from fullgroup.pipeline.job import Job


def main(job: Job[PlaySettings]) -> None:
    kinds = job.settings.checkpoints
    steps = sorted(row["step"] for row in job.read("checkpoints") if any(row[kind] for kind in kinds))
    adapters = {step: job.input("weights") / f"step-{step}" for step in steps}
    played = play_model(job.settings, job.model, adapters, job.workspace)
    job.write("episodes", played.episodes)
    job.write("turns", played.turns)
