"""Tables at which different agents sit together."""

import gc
import json
from collections import defaultdict
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import ExitStack, contextmanager
from functools import partial
from typing import NamedTuple

import numpy as np

from fullgroup.dining.free_play import LIMIT_KEY, Turn, play_free, turn_request
from fullgroup.dining.game import CALLS, FILTERED, MALFORMED_CALL, Game
from fullgroup.dining.players import SeatedPlayer
from fullgroup.dining.policy_table import draw_actions, episode_keys, uniforms
from fullgroup.dining.settings import MixedTableSettings
from fullgroup.models.engines.base import Reply
from fullgroup.models.engines.cached import open_engine
from fullgroup.models.engines.failures import FailureCount
from fullgroup.models.hub.adapters import ADAPTER_CONFIG, require_adapter
from fullgroup.progress import progress_bar
from fullgroup.store.records import Row
from fullgroup.store.workspace import Workspace

Speaker = Callable[[Game, list[Turn]], Sequence[Reply]]
_SAID = [Reply(word, 0, False) for word in (*CALLS, "")]


class Lineup(NamedTuple):
    labels: dict[str, str]
    games: list[Game]
    players: list[str]

    def seats(self, game: Game, episode: int) -> list[str]:
        """A guest moves on by one seat each episode, since seats differ."""
        if self.labels["lineup"]:
            return self.players
        return [self.players[seat == episode % game.philosophers] for seat in range(game.philosophers)]


def lineups(settings: MixedTableSettings) -> Iterator[Lineup]:
    def games(sizes: Sequence[int]) -> list[Game]:
        return [
            Game(size, rounds, order, settings.show_meals)
            for size in sizes
            for rounds in settings.rounds
            for order in settings.turn_orders
        ]

    for host in settings.hosts:
        for guest in settings.guests:
            yield Lineup(
                {"lineup": "", "host": host, "guest": guest}, games(settings.philosophers), [host, guest]
            )
    for name, seats in sorted(settings.tables.items()):
        yield Lineup({"lineup": name, "host": "", "guest": ""}, games([len(seats)]), seats)


def play_mixed_tables(
    settings: MixedTableSettings, players: list[SeatedPlayer], workspace: Workspace
) -> list[Row]:
    named, planned = {player.settings.name: player for player in players}, list(lineups(settings))
    tables = {
        name: player.policy_tables(
            dict.fromkeys(game for one in planned if name in one.players for game in one.games), workspace
        )
        for name, player in named.items()
        if not player.settings.generates
    }
    rows: list[Row] = []
    with progress_bar("tables", len(planned), "table") as bar:
        for done, lineup in enumerate(planned, 1):
            turns = settings.episodes * sum(game.turns for game in lineup.games)
            with ExitStack() as opened:
                speakers = {
                    name: partial(_from_table, tables[name], name)
                    if name in tables
                    else opened.enter_context(_generating(named[name], workspace, turns))
                    for name in dict.fromkeys(lineup.players)
                }
                rows += [row for game in lineup.games for row in _play(settings, lineup, game, speakers)]
            if not tables.keys() >= speakers.keys():
                speakers.clear()
                gc.collect()  # so that only one table's models are in memory
            workspace.note_saved(done, len(planned), "tables")
            bar.update()
    return rows


def _play(
    settings: MixedTableSettings, lineup: Lineup, game: Game, speakers: Mapping[str, Speaker]
) -> Iterator[Row]:
    seating = [lineup.seats(game, episode) for episode in range(settings.episodes)]
    thinkers = {player.name for player in settings.players if player.thinking}

    def who(turn: Turn) -> str:
        return seating[turn.episode][turn.turn % game.philosophers]

    def speak(turns: list[Turn]) -> list[Reply]:
        asked = defaultdict(list)
        for turn in turns:
            asked[who(turn)].append(turn)
        said = {name: iter(speakers[name](game, own)) for name, own in asked.items()}
        return [next(said[who(turn)]) for turn in turns]

    played, transcript = play_free(
        game, speak, settings.episodes, lambda turn: who(turn) in thinkers, settings.message_length
    )
    columns = {
        "deadlock": played.outcomes.deadlock,
        "meals": played.outcomes.meals,
        "turns": played.played.sum(axis=0),
        "parse_failures": transcript.parse_failures,
        "truncations": transcript.truncations,
    }
    if any("base_url" in player.model for player in settings.players):  # only an endpoint has these
        for name, code in (("filtered", FILTERED), ("malformed_calls", MALFORMED_CALL)):
            columns[name] = np.sum(transcript.failures == code, axis=0)
    for episode, seats in enumerate(seating):
        facts = {name: column[episode].tolist() for name, column in columns.items()}
        facts["answered_by"] = sorted(transcript.answered_by[episode]) or None
        yield (
            lineup.labels | game.labels | facts | {"mode": settings.mode, "episode": episode, "seats": seats}
        )


def _from_table(tables: Mapping[Game, np.ndarray], name: str, game: Game, turns: list[Turn]) -> list[Reply]:
    episodes, numbers, rows = np.array([turn[:3] for turn in turns]).T
    keys = episode_keys(game, range(episodes.max() + 1), "mixed", name)[episodes]
    chances = np.zeros(len(turns))
    for number in np.unique(numbers).tolist():
        chances[numbers == number] = uniforms(keys[numbers == number], number)
    return [_SAID[action] for action in draw_actions(tables[game])(rows, chances)]


@contextmanager
def _generating(player: SeatedPlayer, workspace: Workspace, most_turns: int) -> Iterator[Speaker]:
    name, protocol, rank = player.settings.name, player.settings.protocol, None
    assert player.model is not None and protocol is not None
    if player.adapter:
        require_adapter(player.adapter)
        rank = json.loads((player.adapter / ADAPTER_CONFIG).read_bytes())["r"]
    failures = FailureCount(player.model.settings, most_turns, LIMIT_KEY)
    with open_engine(player.model, workspace, rank, failures) as engine:

        def speak(game: Game, turns: list[Turn]) -> list[Reply]:
            asked = [turn_request(protocol, engine, game, turn, ("mixed", name)) for turn in turns]
            return engine.generate(asked, player.adapter)

        yield speak
