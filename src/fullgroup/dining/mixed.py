"""The job in which different agents share a table."""

import gc
from collections import defaultdict
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import ExitStack, contextmanager
from functools import partial
from typing import Any, NamedTuple

import numpy as np

from fullgroup.dining.free_play import Turn, play_free, turn_request
from fullgroup.dining.game import ACTIONS, NO_CALL, Game
from fullgroup.dining.players import adapter_of, own_job, policy_tables
from fullgroup.dining.policy_table import draw_actions, episode_keys, uniforms
from fullgroup.dining.settings import MixedTableSettings, Player
from fullgroup.models.engines.base import Reply
from fullgroup.models.engines.cached import open_engine
from fullgroup.pipeline.planned import PlannedJob
from fullgroup.progress import progress_bar

Speaker = Callable[[Game, list[Turn]], Sequence[Reply]]
_SAID = [Reply(word, 0, False) for word in (*ACTIONS[:NO_CALL], "")]


class Lineup(NamedTuple):
    labels: dict[str, str]
    games: list[Game]
    players: list[str]

    def seats(self, game: Game, episode: int) -> list[str]:
        """A guest moves on by one seat each episode, since seats differ."""
        if self.labels["lineup"]:
            return self.players
        return [self.players[seat == episode % game.philosophers] for seat in range(game.philosophers)]


def lineups(mixing: MixedTableSettings) -> Iterator[Lineup]:
    def games(sizes: Sequence[int]) -> list[Game]:
        return [
            Game(size, rounds, order, mixing.show_meals)
            for size in sizes
            for rounds in mixing.rounds
            for order in mixing.turn_orders
        ]

    for host in mixing.hosts:
        for guest in mixing.guests:
            yield Lineup(
                {"lineup": "", "host": host, "guest": guest}, games(mixing.philosophers), [host, guest]
            )
    for name, seats in sorted(mixing.tables.items()):
        yield Lineup({"lineup": name, "host": "", "guest": ""}, games([len(seats)]), seats)


def play_mixed_tables(job: PlannedJob) -> None:
    mixing, rows = job.settings_as(MixedTableSettings), []
    players, planned = {player.name: player for player in mixing.players}, list(lineups(mixing))
    tables = {
        name: policy_tables(
            job, player, dict.fromkeys(g for one in planned if name in one.players for g in one.games)
        )
        for name, player in players.items()
        if not player.generates
    }
    with progress_bar("tables", len(planned), "table") as bar:
        for done, lineup in enumerate(planned, 1):
            with ExitStack() as opened:
                speakers = {
                    name: partial(_from_table, tables[name], name)
                    if name in tables
                    else opened.enter_context(_generating(job, players[name]))
                    for name in dict.fromkeys(lineup.players)
                }
                rows += [row for game in lineup.games for row in _play(mixing, lineup, game, speakers)]
            if not tables.keys() >= speakers.keys():
                speakers.clear()
                gc.collect()  # so that only one table's models are in memory
            job.note_saved(done, len(planned), "tables")
            bar.update()
    job.write("mixed_episodes", rows)


def _play(
    mixing: MixedTableSettings, lineup: Lineup, game: Game, speakers: Mapping[str, Speaker]
) -> Iterator[dict[str, Any]]:
    seating = [lineup.seats(game, episode) for episode in range(mixing.episodes)]
    thinkers = {player.name for player in mixing.players if player.thinking}

    def who(turn: Turn) -> str:
        return seating[turn.episode][turn.turn % game.philosophers]

    def speak(turns: list[Turn]) -> list[Reply]:
        asked = defaultdict(list)
        for turn in turns:
            asked[who(turn)].append(turn)
        said = {name: iter(speakers[name](game, own)) for name, own in asked.items()}
        return [next(said[who(turn)]) for turn in turns]

    played, transcript = play_free(
        game, speak, mixing.episodes, lambda turn: who(turn) in thinkers, mixing.message_length
    )
    where = {"philosophers": game.philosophers, "rounds": game.rounds, "turn_order": game.turn_order}
    columns = {
        "deadlock": played.outcomes.deadlock,
        "meals": played.outcomes.meals,
        "turns": played.played.sum(axis=0),
    }
    columns |= {"parse_failures": transcript.parse_failures, "truncations": transcript.truncations}
    for episode, seats in enumerate(seating):
        facts = {name: column[episode].tolist() for name, column in columns.items()}
        yield lineup.labels | where | facts | {"mode": mixing.mode, "episode": episode, "seats": seats}


def _from_table(tables: Mapping[Game, np.ndarray], name: str, game: Game, turns: list[Turn]) -> list[Reply]:
    episodes, numbers, rows = np.array([turn[:3] for turn in turns]).T
    keys, chances = (
        episode_keys(game, range(episodes.max() + 1), "mixed", name)[episodes],
        np.zeros(len(turns)),
    )
    for number in np.unique(numbers).tolist():
        chances[numbers == number] = uniforms(keys[numbers == number], number)
    return [_SAID[action] for action in draw_actions(tables[game])(rows, chances)]


@contextmanager
def _generating(job: PlannedJob, player: Player) -> Iterator[Speaker]:
    (adapter, rank), protocol = adapter_of(job, player), player.protocol
    assert protocol is not None
    with open_engine(own_job(job, player).model, job.workspace, rank or None) as engine:

        def speak(game: Game, turns: list[Turn]) -> list[Reply]:
            asked = [turn_request(protocol, engine, game, turn, ("mixed", player.name)) for turn in turns]
            return engine.generate(asked, adapter)

        yield speak
