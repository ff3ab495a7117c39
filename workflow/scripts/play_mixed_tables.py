"""Plays the tables at which different agents sit together."""

from fullgroup.dining.mixed import play_mixed_tables
from fullgroup.dining.players import SeatedPlayer
from fullgroup.dining.settings import MixedTableSettings
from fullgroup.pipeline.job import Job


def main(job: Job[MixedTableSettings]) -> None:
    players = [
        SeatedPlayer(
            one,
            job.model_in(one.model_input, job.runtime["players"][one.name]) if one.model else None,
            job.input(one.adapter_input) if one.adapter_input in job.inputs else None,
        )
        for one in job.settings.players
    ]
    job.write("mixed_episodes", play_mixed_tables(job.settings, players, job.workspace))
