"""Played episodes as rows of the `episodes` and `turns` records."""

from collections.abc import Iterator
from typing import Any

import numpy as np

from fullgroup.dining.game import ACTIONS, FILTERED, MALFORMED_CALL, NO_CALL, Episodes, Game, Transcript
from fullgroup.dining.policy_table import episode_keys, play_table
from fullgroup.dining.settings import GameCounts, PlaySettings
from fullgroup.pipeline.planned import PlannedJob

# Bounds the simulator's memory: episodes × turns in one batch.
_BATCH_TURNS = 5_000_000


def planned_games(games: GameCounts, show_meals: bool) -> Iterator[tuple[Game, int]]:
    """Each game, with its number of episodes."""
    for philosophers, rounds, turn_order, episodes in games:
        yield Game(philosophers, rounds, turn_order, show_meals), episodes


class EpisodeLog:
    """Collects one agent's episodes, and writes whichever of the two records the job declares."""

    def __init__(self, job: PlannedJob) -> None:
        self._job = job
        self._labels = job.settings_as(PlaySettings).model_dump(include={"agent", "seed", "mode", "split"})
        self._rows: dict[str, list[dict[str, Any]]] = {kind: [] for kind in job.outputs}
        # No step: a run's checkpoints meet the same luck, which sharpens the choice between them.
        self.identity: tuple[Any, ...] = tuple(self._labels.values())

    def add_table(self, step: int, game: Game, policy: np.ndarray, episodes: int) -> None:
        size = max(_BATCH_TURNS // game.turns, 1)
        for first in range(0, episodes, size):
            keys = episode_keys(game, range(first, min(first + size, episodes)), *self.identity)
            self.add(step, game, play_table(game, policy, keys), first=first)

    def add(
        self, step: int, game: Game, played: Episodes, transcript: Transcript | None = None, first: int = 0
    ) -> None:
        shared = self._labels | {"step": step, "philosophers": game.philosophers, "rounds": game.rounds}
        actions = np.maximum(played.actions, transcript.failures) if transcript else played.actions
        for index, facts in enumerate(_facts(played, actions, transcript)):
            key = shared | {"turn_order": game.turn_order, "episode": first + index}
            self._rows["episodes"].append(key | facts)
            if "turns" in self._rows:
                lists = {
                    "actions": actions[: facts["turns"], index].copy(),
                    "holds": played.holds[: facts["turns"], index].copy(),
                    "replies": transcript.replies[index] if transcript else None,
                    "messages": transcript.messages[index] if transcript and transcript.messages else None,
                }
                self._rows["turns"].append(key | lists)

    def write(self) -> None:
        for kind, rows in self._rows.items():
            self._job.write(kind, rows)


def _facts(episodes: Episodes, actions: np.ndarray, transcript: Transcript | None) -> list[dict[str, Any]]:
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
