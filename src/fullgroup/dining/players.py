"""Agents that take seats beside others: reference agents, models, endpoints and arms' adapters."""

from collections.abc import Iterable
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from fullgroup.dining.agents import cached_policy
from fullgroup.dining.game import Game
from fullgroup.dining.settings import Player
from fullgroup.models.hub.handle import ModelHandle
from fullgroup.store.workspace import Workspace


@dataclass(frozen=True)
class SeatedPlayer:
    """A player with its files."""

    settings: Player
    model: ModelHandle | None
    """A reference agent has none."""
    adapter: Path | None

    def policy_tables(self, games: Iterable[Game], workspace: Workspace) -> dict[Game, np.ndarray]:
        if self.model is None:
            return {game: cached_policy(self.settings.name, game, workspace) for game in games}
        from fullgroup.dining.model_table import TableScorer, softmax_policy

        scorer, protocol = (
            TableScorer.load(self.model, workspace.compute.token_budget),
            self.settings.protocol,
        )
        assert protocol is not None
        return {
            game: softmax_policy(scorer.scores(game, protocol, self.adapter), protocol.temperature)
            for game in games
        }
