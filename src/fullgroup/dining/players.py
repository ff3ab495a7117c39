"""An agent that takes seats beside others: a reference agent, a model, an endpoint or an arm's adapter."""

import json
from collections.abc import Collection, Iterable
from dataclasses import replace
from pathlib import Path

import numpy as np

from fullgroup.dining.agents import cached_policy
from fullgroup.dining.game import Game
from fullgroup.dining.policy_table import Company
from fullgroup.dining.settings import PhilosopherSettings, Player
from fullgroup.models.hub.adapters import ADAPTER_CONFIG, require_adapter
from fullgroup.pipeline.planned import PlannedJob


def own_job(job: PlannedJob, player: Player) -> PlannedJob:
    """The job as this player's model sees it."""
    model = job.runtime["players"][player.name]
    return replace(
        job, inputs={"model": job.inputs[player.model_input]}, runtime=job.runtime | {"model": model}
    )


def adapter_of(job: PlannedJob, player: Player) -> tuple[Path | None, int]:
    """With its rank."""
    if player.adapter_input not in job.inputs:
        return None, 0
    require_adapter(folder := Path(job.inputs[player.adapter_input][0]))
    return folder, json.loads((folder / ADAPTER_CONFIG).read_bytes())["r"]


def policy_tables(job: PlannedJob, player: Player, games: Iterable[Game]) -> dict[Game, np.ndarray]:
    if (protocol := player.protocol) is None:
        return {game: cached_policy(job, player.name, game) for game in games}
    from fullgroup.dining.model_table import TableScorer, softmax_policy

    scorer, adapter = TableScorer.of(own_job(job, player)), adapter_of(job, player)[0]
    return {
        game: softmax_policy(scorer.scores(game, protocol.reply, adapter, protocol), protocol.temperature)
        for game in games
    }


def partner_company(
    job: PlannedJob, learning: PhilosopherSettings, games: Collection[Game]
) -> dict[Game, Company]:
    """Empty without partners. Their models are let go before the learner's is loaded."""
    tables = [policy_tables(job, partner, games) for partner in learning.partners]
    share = learning.arm.partner_share
    return {game: Company(np.stack([own[game] for own in tables]), share) for game in games if tables}
