"""Which games each update trains on."""

from collections import Counter

from fullgroup.config.dining import Philosopher
from fullgroup.dining.game import Game


def training_mixes(arm: Philosopher, show_meals: bool) -> list[list[Game]]:
    """An update takes one table size, in every turn order and at every length of its stage."""
    return [
        [
            Game(stage.philosophers[step % len(stage.philosophers)], rounds, order, show_meals)
            for rounds in stage.round_counts
            for order in arm.orders(stage)
        ]
        for stage in arm.stages()
        for step in range(stage.steps)
    ]


def training_games(arm: Philosopher, show_meals: bool) -> list[Game]:
    """For `free` mode, where an update plays one game: each size takes the games of its mix in turn."""
    taken: Counter[int] = Counter()
    games = []
    for mix in training_mixes(arm, show_meals):
        games.append(mix[taken[mix[0].philosophers] % len(mix)])
        taken[mix[0].philosophers] += 1
    return games
