"""Playing from a policy table: one row for each observation, one probability for each action."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, replace

import numpy as np

from fullgroup.dining.game import Agent, Episodes, Game, play
from fullgroup.randomness import derive_seed

_GOLDEN = 0x9E3779B97F4A7C15


def episode_keys(game: Game, episodes: range, *identity: str | int) -> np.ndarray:
    """Each episode's source of random numbers, whichever others are played beside it."""
    seed = derive_seed("dining", game.philosophers, game.rounds, game.turn_order, *identity)
    return _mix(np.array(episodes, np.uint64) * np.uint64(_GOLDEN) + np.uint64(seed))


def uniforms(keys: np.ndarray, turn: int) -> np.ndarray:
    """Number `turn` of each key's SplitMix64 stream, in [0, 1)."""
    bits = _mix(keys + np.uint64((turn + 1) * _GOLDEN % 2**64)) >> np.uint64(11)
    return bits.view(np.int64) * 2.0**-53


@dataclass(frozen=True)
class Company:
    """Partners, of which one takes a drawn seat in a share of the episodes."""

    tables: np.ndarray
    """[partners, observations, actions]"""
    share: float
    group_size: int = 1
    """This many consecutive episodes have the same partner in the same seat, as a GRPO group must."""

    def seated(self, game: Game, keys: np.ndarray) -> np.ndarray:
        """[seats, episodes]: 0 for the policy itself, or else the partner's number from 1."""
        shared = keys[:: self.group_size].repeat(self.group_size)
        comes, seat, which = (uniforms(shared, game.turns + draw) for draw in (1, 2, 3))
        is_there = (comes < self.share) & (
            np.arange(game.philosophers)[:, None] == (seat * game.philosophers).astype(int)
        )
        return is_there * (1 + (which * len(self.tables)).astype(np.intp))


SharedGames = Mapping[Game, Company | None]
"""Games that have the same prompts, and so one policy table."""


def draw_actions(policy: np.ndarray) -> Callable[[np.ndarray, np.ndarray], np.ndarray]:
    """From observations and uniform numbers to actions."""
    cumulative = np.cumsum(policy, axis=1, dtype=np.float64)
    edges = np.ascontiguousarray((cumulative[:, :-1] / cumulative[:, -1:]).T)
    return lambda rows, chances: (edges.take(rows, axis=1) <= chances).sum(axis=0, dtype=np.int8)


def table_agent(policy: np.ndarray, keys: np.ndarray) -> Agent:
    draw = draw_actions(policy)

    def agent(turns: range, seen: Sequence[np.ndarray], _: np.ndarray) -> list[np.ndarray]:
        return [draw(rows, uniforms(keys, turn)) for turn, rows in zip(turns, seen, strict=True)]

    return agent


def agent_in_company(game: Game, policy: np.ndarray, keys: np.ndarray, company: Company | None) -> Agent:
    if company is None:
        return table_agent(policy, keys)
    stacked = table_agent(np.vstack([policy, *company.tables]), keys)
    starts = company.seated(game, keys) * game.rows

    def agent(turns: range, seen: Sequence[np.ndarray], live: np.ndarray) -> Sequence[np.ndarray]:
        own = zip(turns, seen, strict=True)
        return stacked(turns, [rows + starts[turn % game.philosophers] for turn, rows in own], live)

    return agent


def play_table(game: Game, policy: np.ndarray, keys: np.ndarray, company: Company | None = None) -> Episodes:
    return own_turns(
        play(game, agent_in_company(game, policy, keys, company), len(keys)), game, keys, company
    )


def own_turns(episodes: Episodes, game: Game, keys: np.ndarray, company: Company | None) -> Episodes:
    """A partner's turns count as not played, so that the policy gets no credit for them."""
    if company is None:
        return episodes
    return replace(
        episodes, played=episodes.played & np.tile(company.seated(game, keys) == 0, (game.rounds, 1))
    )


def _mix(state: np.ndarray) -> np.ndarray:
    state = (state ^ (state >> np.uint64(30))) * np.uint64(0xBF58476D1CE4E5B9)
    state = (state ^ (state >> np.uint64(27))) * np.uint64(0x94D049BB133111EB)
    return state ^ (state >> np.uint64(31))
