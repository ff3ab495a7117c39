"""The searches that find a policy table with no model: the natural objective against GRPO, at equal episodes.

Each tries the same number of settings on seeds of its own, and then runs with the best on fresh seeds.
"""

import argparse
from collections.abc import Callable
from functools import partial
from itertools import product

import numpy as np
from scipy import stats
from scipy.special import log_softmax, softmax

from fullgroup.dining.annealing import best_actions
from fullgroup.dining.credit import visit_weights
from fullgroup.dining.game import ACTIONS, NO_CALL, Game
from fullgroup.dining.natural import credit, natural_target
from fullgroup.dining.policy_table import episode_keys, play_table
from fullgroup.dining.rewards import welfare
from fullgroup.randomness import derive_rng
from fullgroup.training.advantages import group_advantages

EPISODES, GROUP, DEV_SEEDS, NEAR = 200_000, 8, range(1000, 1003), 0.98
Search = Callable[[Game, int], np.ndarray]


def first_scores(game: Game, seed: int) -> np.ndarray:
    return 0.3 * derive_rng("bare", seed).normal(size=(game.rows, NO_CALL))


def table_of(scores: np.ndarray) -> np.ndarray:
    return np.pad(softmax(scores, axis=1), ((0, 0), (0, 1)))


def fading(step: int, steps: int) -> float:
    return max(1 - step / (0.8 * steps), 0)


def natural(game: Game, seed: int, steps: int, rate: float, bonus: float) -> np.ndarray:
    """Each of an episode's five branches counts as an episode."""
    table = table_of(first_scores(game, seed))
    for step in range(steps):
        keys = episode_keys(game, range(EPISODES // steps // len(ACTIONS)), seed, step)
        found = credit(game, table, welfare, keys)
        table = natural_target(np.log(table + 1e-12), found, rate, 5, bonus * fading(step, steps))
    return table


def grpo(game: Game, seed: int, steps: int, rate: float, bonus: float) -> np.ndarray:
    """The loss of `objective: grpo`, under Adam."""
    scores = first_scores(game, seed)
    mean, square = np.zeros_like(scores), np.zeros_like(scores)
    for step in range(1, steps + 1):
        played = play_table(game, table_of(scores), episode_keys(game, range(EPISODES // steps), seed, step))
        advantages, _ = group_advantages(welfare(played.outcomes).reshape(-1, GROUP))
        logs = log_softmax(scores, axis=1)
        pulls = visit_weights(game, played, advantages.ravel())[:, :NO_CALL]
        pulls -= bonus * fading(step, steps) * np.exp(logs) * logs / game.rows
        gradient = pulls - np.exp(logs) * pulls.sum(axis=1, keepdims=True)
        mean, square = 0.9 * mean + 0.1 * gradient, 0.99 * square + 0.01 * gradient**2
        scores += rate * mean / (1 - 0.9**step) / (np.sqrt(square / (1 - 0.99**step)) + 1e-12)
    return table_of(scores)


SETTINGS = {
    natural: list(product([40, 100], [20, 40, 80], [0.002, 0.004])),
    grpo: list(product([40, 100], [0.1, 0.2, 0.4], [0.02, 0.05])),
}


def worth(game: Game, table: np.ndarray) -> float:
    return float(welfare(play_table(game, table, episode_keys(game, range(1000), "test")).outcomes).mean())


def tuned(game: Game, method: Callable[..., np.ndarray]) -> Search:
    tried = [partial(method, steps=steps, rate=rate, bonus=bonus) for steps, rate, bonus in SETTINGS[method]]
    best = max(tried, key=lambda search: sum(worth(game, search(game, seed)) for seed in DEV_SEEDS))
    print(f"{game.turn_order}, {method.__name__}: {best.keywords}")
    return best


def with_interval(values: np.ndarray) -> str:
    low, high = stats.ttest_1samp(values, 0).confidence_interval()
    return f"{values.mean():.3f} [{low:.3f}, {high:.3f}]"


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--seeds", type=int, default=30)
    seeds = range(parser.parse_args().seeds)
    for game in (Game(5, 10, "turns"), Game(5, 10, "simultaneous")):
        best, found = worth(game, np.eye(len(ACTIONS))[best_actions(game)]), []
        for method in SETTINGS:
            search = tuned(game, method)
            found.append(values := np.array([worth(game, search(game, seed)) for seed in seeds]))
            print(f"  {with_interval(values)}; {sum(values >= NEAR * best)} reach {NEAR:.0%} of {best:.3f}")
        print(f"  natural minus GRPO: {with_interval(found[0] - found[1])}", flush=True)


if __name__ == "__main__":
    main()
