"""Every checkpoint of a run plays the dev games."""

from fullgroup.dining.evaluate import play_model
from fullgroup.dining.settings import PlaySettings
from fullgroup.pipeline.job import Job


def main(job: Job[PlaySettings]) -> None:
    adapters = {step: job.input("weights") / f"step-{step}" for step in job.settings.steps}
    played = play_model(job.settings, job.model, adapters, job.workspace, keep_turns=False)
    job.write("episodes", played.episodes)
