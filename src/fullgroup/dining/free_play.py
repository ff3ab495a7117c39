"""Episodes in `free` mode: every turn is generated, and all episodes' next turns form one batch."""

from collections.abc import Callable, Sequence
from typing import Any, NamedTuple

import numpy as np

from fullgroup.dining import prompts
from fullgroup.dining.game import FILTERED, MALFORMED_CALL, NO_CALL, Episodes, Game, Transcript, play
from fullgroup.dining.replies import read_call, read_message
from fullgroup.dining.settings import ProtocolSettings
from fullgroup.models.engines.base import Engine, Reply, Request
from fullgroup.randomness import derive_seed

_CODES = {None: 0, "cut_off": 0, "filtered": FILTERED, "malformed_call": MALFORMED_CALL}
LIMIT_KEY = "`thinking_tokens` in dining.protocol, or in dining.model_protocols"


class Turn(NamedTuple):
    episode: int
    turn: int
    observation: int
    heard: prompts.Heard = ()


def play_free(
    game: Game,
    speak: Callable[[list[Turn]], Sequence[Reply]],
    episodes: int,
    thinking: bool | Callable[[Turn], bool] = False,
    message_length: int = 0,
) -> tuple[Episodes, Transcript]:
    sent: list[list[str]] = [[] for _ in range(episodes)]
    failures = np.zeros((game.turns, episodes), np.int8)
    transcript = Transcript(
        [[] for _ in range(episodes)],
        np.zeros(episodes, int),
        np.zeros(episodes, int),
        failures,
        sent if message_length else None,
    )

    def agent(turns: range, seen: Sequence[np.ndarray], live: np.ndarray) -> list[np.ndarray]:
        asked = [
            Turn(episode, turn, int(rows[episode]), _heard(game, sent[episode], turn))
            for turn, rows in zip(turns, seen, strict=True)
            for episode in np.flatnonzero(live).tolist()
        ]
        actions = np.full((len(turns), episodes), NO_CALL)
        for own, reply in zip(asked, speak(asked), strict=True):
            (episode, turn, *_), thinks = own, thinking(own) if callable(thinking) else thinking
            call = read_call(reply, thinks)
            if message_length:
                sent[episode].append(read_message(reply, thinks, message_length))
            actions[turn - turns.start, episode] = call.action
            transcript.replies[episode].append(_written(reply))
            transcript.parse_failures[episode] += call.parse_failure
            transcript.truncations[episode] += reply.truncated
            failures[turn, episode] = _CODES[reply.failure]
            transcript.answered_by[episode].update([reply.answered_by] if reply.answered_by else [])
        return list(actions)

    return play(game, agent, episodes), transcript


def _heard(game: Game, sent: list[str], turn: int) -> prompts.Heard:
    """What each neighbour sent on its last turn. `sent` has every turn that is over."""
    if not sent:
        return ()
    seats = game.philosophers
    last = {seat % seats: text for seat, text in enumerate(sent[-seats:], max(len(sent) - seats, 0))}
    sides = {"left": (turn - 1) % seats, "right": (turn + 1) % seats}
    return tuple((side, last[seat]) for side, seat in list(sides.items())[: seats - 1] if last.get(seat))


def turn_request(
    protocol: ProtocolSettings, engine: Engine, game: Game, turn: Turn, identity: tuple[Any, ...]
) -> Request:
    form = prompts.reply_form(protocol.reply, engine.supports_tools)
    return Request(
        prompts.messages(game, turn.observation, form, protocol, turn.heard),
        protocol.max_tokens,
        protocol.temperature,
        derive_seed(*identity, game.philosophers, game.rounds, game.turn_order, turn.episode, turn.turn),
        prompts.tools(form, protocol),
        recurs=True,
    )


def _written(reply: Reply) -> str:
    return reply.text + "".join(f"{call['name']}({call['arguments']})" for call in reply.tool_calls)
