"""The jobs in which a model plays: untrained, at every checkpoint on dev games, or at some on test games."""

from collections.abc import Mapping
from functools import cache, partial
from pathlib import Path

import numpy as np

from fullgroup.dining import prompts
from fullgroup.dining.free_play import Turn, play_free, turn_request
from fullgroup.dining.game import Game
from fullgroup.dining.records import EpisodeLog, planned_games
from fullgroup.dining.settings import PlaySettings
from fullgroup.models.engines.base import Reply
from fullgroup.models.engines.cached import open_engine
from fullgroup.pipeline.planned import PlannedJob
from fullgroup.progress import progress_bar
from fullgroup.store.cache import AnswerCache
from fullgroup.store.fingerprint import digest

Adapters = Mapping[int, Path | None]


def play_untrained(job: PlannedJob) -> None:
    _play(job, {0: None})


def sweep_philosopher(job: PlannedJob) -> None:
    _play(job, _adapters(job, job.settings_as(PlaySettings).steps))


def evaluate_philosopher(job: PlannedJob) -> None:
    kinds = job.settings_as(PlaySettings).checkpoints
    wanted = [row["step"] for row in job.read("checkpoints") if any(row[kind] for kind in kinds)]
    _play(job, _adapters(job, sorted(wanted)))


def _adapters(job: PlannedJob, steps: list[int]) -> Adapters:
    playing = job.settings_as(PlaySettings)
    folder = job.adapters(playing.agent, playing.seed)
    return {step: folder / f"step-{step}" for step in steps}


def _play(job: PlannedJob, adapters: Adapters) -> None:
    playing, log = job.settings_as(PlaySettings), EpisodeLog(job)
    games = list(planned_games(playing.games, playing.protocol.show_meals))
    (_play_menu if playing.mode == "menu" else _play_free)(job, adapters, games, log)
    log.write()


def _play_menu(job: PlannedJob, adapters: Adapters, games: list[tuple[Game, int]], log: EpisodeLog) -> None:
    # Imported here, so that an endpoint's job loads no torch.
    from fullgroup.dining.model_table import TableScorer, softmax_policy

    protocol = job.settings_as(PlaySettings).protocol
    scorer = cache(lambda: TableScorer.of(job))
    work = [(step, game, episodes) for step in adapters for game, episodes in games]
    with (
        AnswerCache(job.state, "scores", job.clock, verify=job.model.require_unchanged) as tables,
        progress_bar("games", len(work), "game") as bar,
    ):
        for done, (step, game, episodes) in enumerate(work, start=1):
            # Games whose prompts are the same share a table.
            key = digest([step, [prompts.messages(game, row, "bare", protocol) for row in range(game.rows)]])
            if key not in tables:
                tables[key] = scorer().scores(game, protocol.reply, adapters[step], protocol).tolist()
            tables.save_if_due()
            log.add_table(step, game, softmax_policy(np.array(tables[key]), protocol.temperature), episodes)
            job.note_saved(done, len(work), "games")
            bar.update()


def _play_free(job: PlannedJob, adapters: Adapters, games: list[tuple[Game, int]], log: EpisodeLog) -> None:
    """The engine caches every reply, so after a kill the episodes replay to where they had got."""
    total = len(adapters) * sum(game.turns for game, _ in games)
    playing = job.settings_as(PlaySettings)
    opened = open_engine(job.model, job.workspace, playing.lora_rank if any(adapters.values()) else None)
    with opened as engine, progress_bar("turns", total, "turn") as bar:

        def speak(game: Game, adapter: Path | None, start: int, turns: list[Turn]) -> list[Reply]:
            requests = [turn_request(playing.protocol, engine, game, turn, log.identity) for turn in turns]
            replies = engine.generate(requests, adapter)
            bar.update(start + turns[-1].turn + 1 - bar.n)
            job.note_saved(bar.n, total, "turns")
            return replies

        thinking, done = job.model.settings.thinking, 0
        for step, adapter in adapters.items():
            for game, episodes in games:
                speaker = partial(speak, game, adapter, done)
                log.add(
                    step, game, *play_free(game, speaker, episodes, thinking, playing.protocol.message_length)
                )
                done += game.turns
