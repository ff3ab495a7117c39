"""Simulated studies with a known truth, and how often each kind of interval covers it."""

from collections import Counter

import numpy as np
from scipy import special

from fullgroup.analysis import inference
from fullgroup.config.stats import Stats


def totals(scores, sizes):
    """From seeds × items to seeds × units."""
    return np.add.reduceat(scores, np.cumsum(sizes) - sizes, axis=1)


def histogram(scores, sizes):
    means = (totals(scores, sizes).mean(axis=0) / sizes).round(12)
    pairs, counts = zip(
        *sorted(Counter(zip(means.tolist(), sizes.tolist(), strict=True)).items()), strict=True
    )
    values, sizes = zip(*pairs, strict=True)
    return {"values": list(values), "counts": list(counts), "sizes": list(sizes)}


def sample(scores, sizes=None):
    """What `estimates.sql` makes of a seeds × items table, whose items lie in units of these sizes."""
    sizes = np.ones(scores.shape[1], int) if sizes is None else sizes
    summed = totals(scores, sizes)
    seeds = {"seed_means": scores.mean(axis=1).tolist(), "seed_moments": (summed @ sizes).tolist()}
    return histogram(scores, sizes) | seeds | {"squares": float((summed**2).sum())}


def row(trial, scores, against=None, sizes=None, bounds=(0, 1)):
    own = {"suite": str(trial), "reasoner": "", "bounds": bounds}
    own |= {"mean": scores.mean(), "sample": sample(scores, sizes)}
    if against is None:
        return own
    gaps = (scores.mean(axis=0) - against.mean(axis=0))[None]
    theirs = {"against_sample": sample(against, sizes), "gaps": sample(gaps, sizes)}
    return own | theirs | {"difference": gaps.mean()}


def sizes_of(rng, groups):
    """200 single prompts; or so many groups of 20; or, below zero, groups of very unequal sizes."""
    if groups < 0:
        return np.ceil(rng.lognormal(2, 1, -groups)).astype(int)
    return np.full(groups, 20) if groups else np.ones(200, int)


def chances(rng, sizes, mean, likeness):
    """Each prompt's chance of being right. `likeness` is the correlation of answers within a group."""
    if likeness == 1:
        return np.repeat(rng.random(len(sizes)) < mean, sizes).astype(float)
    return np.repeat(rng.beta(*np.array([mean, 1 - mean]) * (1 / likeness - 1), len(sizes)), sizes)


def flips(rng, chance, seeds=1):
    return (rng.random((seeds, chance.shape[-1])) < chance).astype(float)


def accuracy(mean, groups=0, likeness=0.3, seeds=1):
    def study(rng):
        sizes = sizes_of(rng, groups)
        return row(0, flips(rng, chances(rng, sizes, mean, likeness), seeds), sizes=sizes)

    return study, inference.means, mean


def unlike_seeds(seeds, spread):
    def study(rng):
        chance = special.expit(rng.normal(0, 1.5, 200) + rng.normal(0, spread, (seeds, 1)))
        return row(0, flips(rng, chance, seeds))

    return study, inference.rates, 0.5


def reward(groups=0, skewed=False):
    """Its bounds are those of a file with 5,000 rewards."""

    def study(rng):
        sizes = sizes_of(rng, groups)
        scores = (np.repeat(rng.normal(size=len(sizes)), sizes) + rng.normal(size=sizes.sum()))[None] / 2**0.5
        ends = np.array([min(-3.7, scores.min()), max(3.7, scores.max())])
        shape = np.exp if skewed else np.asarray
        return row(0, shape(scores), sizes=sizes, bounds=tuple(shape(ends)))

    return study, inference.means, np.exp(0.5) if skewed else 0


def priced(failures):
    """A right answer earns 1 less a small cost, and a wrong one 0."""

    def study(rng):
        return row(0, flips(rng, np.full(200, 1 - failures)) * rng.uniform(0.9, 1, 200))

    return study, inference.means, 0.95 * (1 - failures)


def logged(mean, groups=0):
    """The log makes the method's choice with a propensity of 0.2 or 0.5."""

    def study(rng):
        sizes = sizes_of(rng, groups)
        rewards, odds = flips(rng, chances(rng, sizes, mean, 0.3)), rng.choice([0.2, 0.5], sizes.sum())
        weights = flips(rng, odds) / odds
        estimate = (weights * rewards).sum() / weights.sum()
        scores = estimate + weights / weights.mean() * (rewards - estimate)
        return row(0, scores, sizes=sizes) | {"effective_size": weights.sum() ** 2 / (weights**2).sum()}

    return study, inference.means, mean


def difference(first, second, groups=0, likeness=0.3, seeds=1):
    def study(rng):
        sizes = sizes_of(rng, groups)
        sides = (flips(rng, chances(rng, sizes, mean, likeness), seeds) for mean in (first, second))
        return row(0, *sides, sizes=sizes)

    return study, inference.rate_differences, first - second


def episodes(seeds):
    """The game's unpaired difference, at 30 episodes a seed."""

    def study(rng):
        ours, base = rng.normal(1, 2, (seeds, 30)), rng.normal(0, 1, (1, 30))
        own = row(0, ours) | {"episodes": ours.size, "variance": ours.var(ddof=1), "bounds": None}
        own |= {"against_episodes": 30, "against_reward": base.mean(), "against_variance": base.var(ddof=1)}
        own |= {"against_sample": sample(base), "difference": ours.mean() - base.mean()}
        return own | {"reward": "paper", "checkpoint": ""}

    return study, inference.dining_tests, 1


USUAL = {
    "accuracy": accuracy(0.6),
    "accuracy, 3 seeds": accuracy(0.6, seeds=3),
    "accuracy, 3 unlike seeds": unlike_seeds(3, 0.3),
    "accuracy, 3 very unlike seeds": unlike_seeds(3, 0.6),
    "accuracy, 10 unlike seeds": unlike_seeds(10, 0.3),
    "accuracy, 20 groups that decide the answer": accuracy(0.6, 20, 1),
    "accuracy, 20 groups": accuracy(0.6, 20),
    "accuracy, 20 groups that hardly matter": accuracy(0.6, 20, 0.01),
    "accuracy, 20 groups, 3 seeds": accuracy(0.6, 20, seeds=3),
    "accuracy, 8 groups": accuracy(0.6, 8),
    "accuracy, 30 unequal groups": accuracy(0.6, -30),
    "accuracy, 30 unequal groups that decide the answer": accuracy(0.6, -30, 1),
    "reward": reward(),
    "reward, skewed": reward(skewed=True),
    "reward, 20 groups": reward(20),
    "reward, 30 unequal groups": reward(-30),
    "a log's estimate": logged(0.6),
    "a log's estimate, 20 groups": logged(0.6, 20),
    "difference": difference(0.7, 0.6),
    "difference, 3 seeds": difference(0.7, 0.6, seeds=3),
    "difference, 20 groups": difference(0.7, 0.6, 20),
    "difference, 20 groups that decide the answer": difference(0.7, 0.6, 20, 1),
    "difference, 30 unequal groups": difference(0.7, 0.6, -30),
    "difference of episodes": episodes(1),
    "difference of episodes, 3 seeds": episodes(3),
}
NEAR_PERFECT = {
    **{f"accuracy {mean}": accuracy(mean) for mean in (0.95, 0.98, 0.99, 0.9992)},
    "accuracy 0.99, 3 seeds": accuracy(0.99, seeds=3),
    "accuracy 0.98, 20 groups": accuracy(0.98, 20),
    "accuracy 0.95, 20 groups": accuracy(0.95, 20),
    "accuracy 0.992, 20 groups that decide the answer": accuracy(0.992, 20, 1),
    "accuracy 0.98, 30 unequal groups": accuracy(0.98, -30),
    "reward net of costs, 1% wrong": priced(0.01),
    "a log's estimate, 0.98": logged(0.98),
    "difference, 0.999 and 0.98": difference(0.999, 0.98),
    "difference, 0.999 and 0.95": difference(0.999, 0.95),
    "difference, 0.999 and 0.97, 20 groups": difference(0.999, 0.97, 20),
}


def coverage(design, studies=1000, seed=0):
    """A study without an interval counts as a miss."""
    (study, infer, truth), rng = design, np.random.default_rng(seed)
    rows = [study(rng) for _ in range(studies)]
    infer(rows, Stats())
    return np.mean(
        [own.get("ci_low") is not None and own["ci_low"] <= truth <= own["ci_high"] for own in rows]
    )


if __name__ == "__main__":
    for name, design in (USUAL | NEAR_PERFECT).items():
        print(f"| {name} | {coverage(design):.1%} |", flush=True)
