"""Adds intervals and tests to the rows that a table's SQL gives."""

from collections import defaultdict
from collections.abc import Mapping
from math import inf
from typing import Any

import numpy as np

from fullgroup.analysis import statistics
from fullgroup.analysis.bootstrap import SeedMeans, Spread, Units, bootstrap
from fullgroup.analysis.intervals import RATE, Bounds, Interval, interval, widened
from fullgroup.analysis.statistics import Moments
from fullgroup.config.stats import Stats
from fullgroup.store.records import Row

Sample = Mapping[str, Any]
"""The struct that `sql/shared/estimates.sql` makes."""


def units_of(sample: Sample) -> Units:
    return Units(sample["values"], sample["counts"], sample["sizes"])


def seeds_of(sample: Sample) -> SeedMeans:
    """The noise of a seed's mean comes from the residuals of the seeds × units table of summed scores."""
    means, units = sample["seed_means"], units_of(sample)
    seeds = len(means)
    if min(seeds, units.count) == 1:
        return SeedMeans(means, 0.0)
    leads = np.array(means) - units.mean
    residual = (
        sample["squares"]
        - seeds * (units.counts @ (units.sizes * units.values) ** 2)
        - 2 * (leads @ sample["seed_moments"])
        + (leads @ leads) * (units.counts @ units.sizes**2)
    )
    noise = max(0.0, float(residual)) / (seeds - 1) / units.items**2
    return SeedMeans(means, noise * units.effective / (units.effective - 1))


def _spread(units: list[Sample], seeds: list[Sample]) -> Spread:
    return bootstrap([*map(units_of, units)], [*map(seeds_of, seeds)])


def _interval(
    mean: float, sample: Sample, bounds: Bounds | None, stats: Stats, known: float | None = None
) -> Interval:
    return interval(mean, units_of(sample), seeds_of(sample), bounds, stats.confidence, known)


def _bounds(row: Row) -> Bounds | None:
    """A task's rows bring their own. Those of the game's other rewards are not known."""
    return RATE if row.get("reward") == "welfare" else row.get("bounds")


def _adjust(rows: list[Row], family: tuple[str, ...], p_value: str = "p_value") -> None:
    families: dict[tuple[Any, ...], list[Row]] = defaultdict(list)
    for row in rows:
        families[tuple(row[key] for key in family)].append(row)
    for members in families.values():
        for row, adjusted in zip(members, statistics.holm([row[p_value] for row in members]), strict=True):
            row["p_holm"] = adjusted


def rates(rows: list[Row], stats: Stats) -> None:
    for row in rows:
        row["ci_low"], row["ci_high"] = _interval(row["mean"], row["sample"], RATE, stats)


def means(rows: list[Row], stats: Stats) -> None:
    for row in (row for row in rows if row["mean"] is not None):
        found = _interval(row["mean"], row["sample"], _bounds(row), stats, row.get("effective_size"))
        row["ci_low"], row["ci_high"] = found


def _differences(rows: list[Row], stats: Stats, of_rates: bool) -> None:
    for row in rows:
        sides, gaps = [row["sample"], row["against_sample"]], units_of(row["gaps"])
        if gaps.count == 1 < gaps.items:
            row["test"], row["p_value"] = "undefined: the test split is one group", None
            continue
        lowest, highest = RATE if of_rates else row["bounds"]
        observed = _spread([row["gaps"]], sides)
        spread = widened(observed, gaps, highest - lowest, stats.confidence)
        if spread.error:  # an interval of no width would claim certainty
            ends = spread.interval(row["difference"], stats.confidence)
            row["ci_low"], row["ci_high"] = _within(ends, highest - lowest)
        is_binary = of_rates and gaps.count == gaps.items and set(gaps.values) <= {-1, 0, 1}
        if is_binary and all(len(side["seed_means"]) == 1 for side in sides):
            wins, losses = (int(gaps.counts[gaps.values == gap].sum()) for gap in (1, -1))
            row["test"], row["p_value"] = "McNemar", statistics.mcnemar(wins, losses)
        elif observed.error:
            row["test"], row["p_value"] = "bootstrap", spread.p_value(row["difference"])
        else:
            row["test"], row["p_value"] = "undefined: the difference never varies", None
    _adjust(rows, ("suite", "reasoner"))


def _within(ends: Bounds, most: float) -> Bounds:
    return max(ends[0], -most), min(ends[1], most)


def rate_differences(rows: list[Row], stats: Stats) -> None:
    _differences(rows, stats, of_rates=True)


def mean_differences(rows: list[Row], stats: Stats) -> None:
    _differences(rows, stats, of_rates=False)


def mcnemar_tests(rows: list[Row], stats: Stats) -> None:
    for row in rows:
        row["p_value"] = statistics.mcnemar(row["only_method"], row["only_against"])
    _adjust(rows, ("suite", "reasoner", "seed"))


def dining_intervals(rows: list[Row], stats: Stats) -> None:
    for row in rows:
        row["welfare_low"], row["welfare_high"] = _interval(row["mean"], row["sample"], RATE, stats)
        deadlocks = _interval(row["deadlock_rate"], row["deadlock_sample"], RATE, stats)
        row["deadlock_low"], row["deadlock_high"] = deadlocks


def dining_tests(rows: list[Row], stats: Stats) -> None:
    for row in rows:
        ours = Moments(row["episodes"], row["mean"], row["variance"])
        base = Moments(row["against_episodes"], row["against_reward"], row["against_variance"])
        if min(ours.size, base.size) > 1:
            row["detectable_g"] = statistics.detectable_effect(ours.size, base.size, stats.confidence)
        if reason := statistics.why_undefined(ours, base):
            row["test"], row["p_value"] = f"undefined: {reason}", None
            continue
        sides = [row["sample"], row["against_sample"]]
        spread = _spread(sides, sides)
        ends = spread.interval(row["difference"], stats.confidence)
        row["ci_low"], row["ci_high"] = _within(ends, 1.0 if _bounds(row) else inf)
        row["welch_t"], row["welch_df"], row["p_welch"] = statistics.welch(ours, base)
        row["hedges_g"], row["g_low"], row["g_high"] = statistics.hedges_g(ours, base, stats.confidence)
        seeded = any(len(side["seed_means"]) > 1 for side in sides)
        row["test"] = "bootstrap" if seeded else "Welch"
        row["p_value"] = spread.p_value(row["difference"]) if seeded else row["p_welch"]
    _adjust(rows, ("reward", "checkpoint"))
