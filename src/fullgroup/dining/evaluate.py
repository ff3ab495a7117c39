"""A model in every seat: untrained, or with each of a run's checkpoints."""

from collections.abc import Mapping
from functools import cache, partial
from pathlib import Path

import numpy as np

from fullgroup.dining import prompts
from fullgroup.dining.free_play import LIMIT_KEY, Turn, play_free, turn_request
from fullgroup.dining.game import Game
from fullgroup.dining.records import EpisodeLog, planned_games
from fullgroup.dining.settings import PlaySettings
from fullgroup.models.engines.base import Reply
from fullgroup.models.engines.cached import open_engine
from fullgroup.models.engines.failures import FailureCount
from fullgroup.models.hub.handle import ModelHandle
from fullgroup.progress import progress_bar
from fullgroup.store.cache import AnswerCache
from fullgroup.store.fingerprint import digest
from fullgroup.store.workspace import Workspace

Adapters = Mapping[int, Path | None]
"""By step."""


def play_model(
    settings: PlaySettings,
    model: ModelHandle,
    adapters: Adapters,
    workspace: Workspace,
    keep_turns: bool = True,
) -> EpisodeLog:
    log = EpisodeLog(settings, keep_turns)
    (_play_menu if settings.mode == "menu" else _play_free)(settings, model, adapters, workspace, log)
    return log


def _play_menu(
    settings: PlaySettings, model: ModelHandle, adapters: Adapters, workspace: Workspace, log: EpisodeLog
) -> None:
    # Imported here, so that an endpoint's job loads no torch.
    from fullgroup.dining.model_table import TableScorer, softmax_policy

    protocol = settings.protocol
    scorer = cache(lambda: TableScorer.load(model, workspace.compute.token_budget))
    work = [(step, *game) for step in adapters for game in planned_games(settings.games, protocol.show_meals)]
    with (
        AnswerCache(workspace.state, "scores", workspace.clock, verify=model.require_unchanged) as tables,
        progress_bar("games", len(work), "game") as bar,
    ):
        for done, (step, game, episodes) in enumerate(work, start=1):
            # Games whose prompts are the same share a table.
            key = digest([step, [prompts.messages(game, row, "bare", protocol) for row in range(game.rows)]])
            if key not in tables:
                tables[key] = scorer().scores(game, protocol, adapters[step]).tolist()
            tables.save_if_due()
            log.add_table(step, game, softmax_policy(np.array(tables[key]), protocol.temperature), episodes)
            workspace.note_saved(done, len(work), "games")
            bar.update()


def _play_free(
    settings: PlaySettings, model: ModelHandle, adapters: Adapters, workspace: Workspace, log: EpisodeLog
) -> None:
    """The engine caches every reply, so after a kill the episodes replay to where they had got."""
    protocol = settings.protocol
    games = planned_games(settings.games, protocol.show_meals)
    total = len(adapters) * sum(game.turns for game, _ in games)
    rank = settings.lora_rank if any(adapters.values()) else None
    replies = len(adapters) * sum(game.turns * episodes for game, episodes in games)
    failures = FailureCount(model.settings, replies, LIMIT_KEY)
    with open_engine(model, workspace, rank, failures) as engine, progress_bar("turns", total, "turn") as bar:

        def speak(game: Game, adapter: Path | None, start: int, turns: list[Turn]) -> list[Reply]:
            requests = [turn_request(protocol, engine, game, turn, log.identity) for turn in turns]
            replies = engine.generate(requests, adapter)
            bar.update(start + turns[-1].turn + 1 - bar.n)
            workspace.note_saved(bar.n, total, "turns")
            return replies

        thinking, done = model.settings.thinking, 0
        for step, adapter in adapters.items():
            for game, episodes in games:
                speaker = partial(speak, game, adapter, done)
                log.add(step, game, *play_free(game, speaker, episodes, thinking, protocol.message_length))
                done += game.turns
