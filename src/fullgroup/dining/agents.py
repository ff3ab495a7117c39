"""The reference agents, as policy tables."""

from dataclasses import astuple

import numpy as np

from fullgroup.dining.annealing import best_actions
from fullgroup.dining.game import ACTIONS, LEFT, MINE, NO_CALL, RIGHT, Game
from fullgroup.dining.records import EpisodeLog, planned_games
from fullgroup.dining.settings import PlaySettings
from fullgroup.store.fingerprint import canonical
from fullgroup.store.workspace import Workspace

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


def cached_policy(agent: str, game: Game, workspace: Workspace) -> np.ndarray:
    """The search for `best_table` is done once for each game, whichever job comes to it first."""
    if agent != "best_table":
        return reference_policy(agent, game)
    with workspace.answers("search.best_table", [agent]) as cache:
        if (key := canonical(astuple(game))) not in cache:
            cache[key] = best_actions(game).tolist()
        cache.save_if_due()
        return _CERTAIN[cache[key]]


def play_reference(settings: PlaySettings, workspace: Workspace) -> EpisodeLog:
    log = EpisodeLog(settings)
    for done, (game, episodes) in enumerate(planned_games(settings.games, settings.show_meals), start=1):
        log.add_table(0, game, cached_policy(settings.agent, game, workspace), episodes)
        workspace.note_saved(done, len(settings.games), "games")
    return log
