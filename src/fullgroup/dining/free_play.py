"""Episodes in `free` mode: every turn is generated, and all episodes' next turns form one batch."""

from collections.abc import Callable, Sequence
from typing import NamedTuple

import numpy as np

from fullgroup.dining.game import FILTERED, MALFORMED_CALL, NO_CALL, Episodes, Game, Transcript, play
from fullgroup.dining.replies import read_call
from fullgroup.models.engines.base import Reply

_CODES = {None: 0, "filtered": FILTERED, "malformed_call": MALFORMED_CALL}


class Turn(NamedTuple):
    episode: int
    turn: int
    observation: int


def play_free(
    game: Game, speak: Callable[[list[Turn]], Sequence[Reply]], episodes: int, thinking: bool = False
) -> tuple[Episodes, Transcript]:
    failures = np.zeros((game.turns, episodes), np.int8)
    transcript = Transcript(
        [[] for _ in range(episodes)], np.zeros(episodes, int), np.zeros(episodes, int), failures
    )

    def agent(turns: range, seen: Sequence[np.ndarray], live: np.ndarray) -> list[np.ndarray]:
        asked = [
            Turn(episode, turn, int(rows[episode]))
            for turn, rows in zip(turns, seen, strict=True)
            for episode in np.flatnonzero(live).tolist()
        ]
        actions = np.full((len(turns), episodes), NO_CALL)
        for (episode, turn, _), reply in zip(asked, speak(asked), strict=True):
            call = read_call(reply, thinking)
            actions[turn - turns.start, episode] = call.action
            transcript.replies[episode].append(_written(reply))
            transcript.parse_failures[episode] += call.parse_failure
            transcript.truncations[episode] += reply.truncated
            failures[turn, episode] = _CODES[reply.failure]
            transcript.answered_by[episode].update([reply.answered_by] if reply.answered_by else [])
        return list(actions)

    return play(game, agent, episodes), transcript


def _written(reply: Reply) -> str:
    return reply.text + "".join(f"{call['name']}({call['arguments']})" for call in reply.tool_calls)
