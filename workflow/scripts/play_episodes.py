"""An untrained model, or a reference agent, plays the test games."""

from fullgroup.config.dining import REFERENCE_AGENTS
from fullgroup.dining.agents import play_reference
from fullgroup.dining.evaluate import play_model
from fullgroup.dining.settings import PlaySettings
from fullgroup.pipeline.job import Job


def main(job: Job[PlaySettings]) -> None:
    if job.settings.agent in REFERENCE_AGENTS:
        played = play_reference(job.settings, job.workspace)
    else:
        played = play_model(job.settings, job.model, {0: None}, job.workspace)
    job.write("episodes", played.episodes)
    job.write("turns", played.turns)
