"""The game again, one episode at a time and by fork, with exact expectations: the simulator's oracle."""

from collections import defaultdict
from itertools import product
from math import prod, sqrt

import numpy as np


def row(holders, seat):
    def state(fork):
        return 0 if holders[fork] is None else 1 if holders[fork] == seat else 2

    return 9 * seat + 3 * state(seat) + state((seat + 1) % len(holders))


def step(holders, meals, actions):
    """`actions` maps the seats that act at once to 0 left, 1 right, 2 release, 3 wait or 4 no call."""
    holders, meals = list(holders), list(meals)
    eating = [seat for seat in actions if holders.count(seat) == 2]
    holders = [None if actions.get(holder) == 2 else holder for holder in holders]
    for seat, action in sorted(actions.items()):
        fork = (seat + action) % len(holders)
        if action < 2 and holders[fork] is None:
            holders[fork] = seat
            meals[seat] += holders.count(seat) == 2
    return tuple(None if holder in eating else holder for holder in holders), tuple(meals)


def visits(game, policy):
    """How often an episode comes to each observation."""
    seen = np.zeros(len(policy))
    expectation(game, policy, seen)
    return seen


def expectation(game, policy, seen=None):
    """(deadlock, total meals, welfare), by carrying the whole distribution over states."""
    n = game.philosophers
    states, ended = {((None,) * n, (0,) * n): 1.0}, defaultdict(float)
    for _ in range(game.rounds):
        for seats in [range(n)] if game.turn_order == "simultaneous" else [[seat] for seat in range(n)]:
            after = defaultdict(float)
            for (holders, meals), chance in states.items():
                for seat in seats if seen is not None else ():
                    seen[row(holders, seat)] += chance
                options = [
                    [(a, p) for a, p in enumerate(policy[row(holders, s)].tolist()) if p] for s in seats
                ]
                for choice in product(*options):
                    actions = {seat: action for seat, (action, _) in zip(seats, choice, strict=True)}
                    after[step(holders, meals, actions)] += chance * prod(p for _, p in choice)
            states = after
        for state in [state for state in states if set(state[0]) == set(range(n))]:
            ended[state] += states.pop(state)
    most = (game.rounds + 1) // 3
    return (
        sum(ended.values()),
        sum(chance * sum(meals) for (_, meals), chance in [*states.items(), *ended.items()]),
        sum(chance * sum(sqrt(m / most) for m in meals) / n for (_, meals), chance in states.items()),
    )
