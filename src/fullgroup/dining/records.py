"""Played episodes as rows of the `episodes` and `turns` records."""

import numpy as np

from fullgroup.dining.game import ACTIONS, FILTERED, MALFORMED_CALL, NO_CALL, Episodes, Game, Transcript
from fullgroup.dining.policy_table import episode_keys, play_table
from fullgroup.dining.settings import GameCounts, PlaySettings
from fullgroup.store.records import Row

# Bounds the simulator's memory: episodes × turns in one batch.
_BATCH_TURNS = 5_000_000


def planned_games(games: GameCounts, show_meals: bool) -> list[tuple[Game, int]]:
    """Each game, with its number of episodes."""
    return [(Game(seats, rounds, order, show_meals), episodes) for seats, rounds, order, episodes in games]


class EpisodeLog:
    """One agent's episodes, and with `keep_turns` every turn of them."""

    def __init__(self, settings: PlaySettings, keep_turns: bool = True) -> None:
        self.episodes: list[Row] = []
        self.turns: list[Row] = []
        self._keep_turns = keep_turns
        self._labels = settings.model_dump(include={"agent", "seed", "mode", "split"})
        # No step: a run's checkpoints get the same random numbers, so their comparison is less noisy.
        self.identity = settings.agent, settings.seed, settings.mode, settings.split

    def add_table(self, step: int, game: Game, policy: np.ndarray, episodes: int) -> None:
        size = max(_BATCH_TURNS // game.turns, 1)
        for first in range(0, episodes, size):
            keys = episode_keys(game, range(first, min(first + size, episodes)), *self.identity)
            self.add(step, game, play_table(game, policy, keys), first=first)

    def add(
        self, step: int, game: Game, played: Episodes, transcript: Transcript | None = None, first: int = 0
    ) -> None:
        shared = self._labels | game.labels | {"step": step}
        actions = np.maximum(played.actions, transcript.failures) if transcript else played.actions
        for index, facts in enumerate(_facts(played, actions, transcript)):
            key = shared | {"episode": first + index}
            self.episodes.append(key | facts)
            if self._keep_turns:
                lists = {
                    "actions": actions[: facts["turns"], index].copy(),
                    "holds": played.holds[: facts["turns"], index].copy(),
                    "replies": transcript.replies[index] if transcript else None,
                    "messages": transcript.messages[index] if transcript and transcript.messages else None,
                }
                self.turns.append(key | lists)


def _facts(episodes: Episodes, actions: np.ndarray, transcript: Transcript | None) -> list[Row]:
    counts = np.array([(episodes.played & (actions == a)).sum(axis=0) for a in range(MALFORMED_CALL + 1)])
    columns = {name: getattr(episodes.outcomes, name) for name in ("deadlock", "meals", "waits", "calls")}
    columns |= {"turns": counts.sum(axis=0), "no_calls": counts[NO_CALL]}
    columns |= {"action_counts": counts[: len(ACTIONS)].T}
    if transcript:
        columns |= {"parse_failures": transcript.parse_failures, "truncations": transcript.truncations}
        columns |= {"filtered": counts[FILTERED], "malformed_calls": counts[MALFORMED_CALL]}
    lists = {name: column.tolist() for name, column in columns.items()}
    if transcript:
        lists["answered_by"] = [sorted(transcript.answered_by[index]) for index in range(actions.shape[1])]
    return [dict(zip(lists, row, strict=True)) for row in zip(*lists.values(), strict=True)]
