"""The reference agents, as policy tables, and the job that tests one."""

from dataclasses import astuple

import numpy as np

from fullgroup.dining.annealing import best_actions
from fullgroup.dining.game import ACTIONS, LEFT, MINE, NO_CALL, RIGHT, Game
from fullgroup.dining.records import EpisodeLog, planned_games
from fullgroup.dining.settings import PlaySettings
from fullgroup.pipeline.planned import PlannedJob
from fullgroup.store.cache import AnswerCache
from fullgroup.store.fingerprint import canonical, code_fingerprint

_CERTAIN = np.eye(len(ACTIONS))


def reference_policy(agent: str, game: Game) -> np.ndarray:
    if agent == "silent":
        return _CERTAIN[np.full(game.rows, NO_CALL)]
    if agent == "random":
        return np.tile(_CERTAIN[:NO_CALL].mean(axis=0), (game.rows, 1))
    if agent == "best_table":
        return _CERTAIN[best_actions(game)]
    reversed_seat = {"greedy": None, "ordered": game.philosophers - 1}[agent]
    actions = [
        (LEFT if right == MINE else RIGHT) if seat == reversed_seat else (RIGHT if left == MINE else LEFT)
        for seat, left, right, _ in map(game.observation, range(game.rows))
    ]
    return _CERTAIN[actions]


def cached_policy(job: PlannedJob, agent: str, game: Game) -> np.ndarray:
    """The search for `best_table` is done once for each game, whichever job comes to it first."""
    if agent != "best_table":
        return reference_policy(agent, game)
    with AnswerCache(job.cache, [agent, code_fingerprint([best_actions.__module__])], job.clock) as cache:
        [actions] = cache.fetch(
            [game], lambda g: canonical(astuple(g)), lambda _: [best_actions(game).tolist()]
        )
    return _CERTAIN[actions]


def play_reference(job: PlannedJob) -> None:
    playing, log = job.settings_as(PlaySettings), EpisodeLog(job)
    for done, (game, episodes) in enumerate(planned_games(playing.games, playing.show_meals), start=1):
        log.add_table(0, game, cached_policy(job, playing.agent, game), episodes)
        job.note_saved(done, len(playing.games), "games")
    log.write()
