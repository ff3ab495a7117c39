"""Episodes a second of the dining simulator, on one core: `python benchmarks/simulator.py`."""

import json
import statistics
import time

import numpy as np

from fullgroup.dining.game import ACTIONS, Game
from fullgroup.dining.policy_table import episode_keys, play_table
from fullgroup.dining.rewards import welfare

EPISODES, REPEATS = 20_000, 9


def measure() -> dict[str, float]:
    """The median rate in CPU time, with random numbers, the record of every turn, and the reward."""
    rates = {}
    for order in ("turns", "simultaneous"):
        game, seconds = Game(5, 10, order), []
        policy = np.full((game.rows, len(ACTIONS)), 1 / len(ACTIONS))
        for repeat in range(REPEATS):
            start = time.process_time()
            welfare(play_table(game, policy, episode_keys(game, range(EPISODES), repeat)).outcomes)
            seconds.append(time.process_time() - start)
        rates[f"{order}_episodes_per_second"] = round(EPISODES / statistics.median(seconds))
    return rates


if __name__ == "__main__":
    print(json.dumps(measure(), indent=2))
