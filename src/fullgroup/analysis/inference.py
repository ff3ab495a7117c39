"""Adds intervals and tests to the rows that a table's SQL gives."""

from collections import defaultdict
from collections.abc import Mapping
from typing import Any

from fullgroup.analysis import statistics
from fullgroup.analysis.bootstrap import Items, SeedMeans, Spread, bootstrap
from fullgroup.analysis.statistics import Moments
from fullgroup.config.stats import Stats
from fullgroup.store.records import Row

Sample = Mapping[str, Any]
"""The struct that `sql/shared/estimates.sql` makes."""


def items_of(sample: Sample) -> Items:
    return Items(sample["values"], sample["counts"])


def seeds_of(sample: Sample) -> SeedMeans:
    """The noise of a seed's mean is the residual mean square of the seeds × items table, over its items."""
    means, items = sample["seed_means"], items_of(sample).moments
    seeds = len(means)
    if min(seeds, items.size) == 1:
        return SeedMeans(means, 0.0)
    residual = (
        sample["squares"]
        - items.size * sum(mean**2 for mean in means)
        - seeds * (items.size - 1) * items.variance
    )
    return SeedMeans(means, max(0.0, residual) / ((seeds - 1) * (items.size - 1)) / items.size)


def _spread(items: list[Sample], seeds: list[Sample]) -> Spread:
    return bootstrap([*map(items_of, items)], [*map(seeds_of, seeds)])


def _rate_interval(row: Row, stats: Stats, rate: float, sample: Sample) -> tuple[float, float]:
    if row["seeds"] == 1:
        return statistics.wilson(rate, row["questions"], stats.confidence)
    spread = _spread([sample], [sample])
    # With nothing to resample, as when no seed ever fails, more seeds are not counted as more evidence.
    size = row["questions"] * (row["seeds"] if spread.error else 1)
    return spread.rate_interval(rate, size, stats.confidence)


def _mean_interval(row: Row, stats: Stats) -> tuple[float | None, float | None]:
    if (row["questions"] or 1) == 1:
        return None, None
    spread = _spread([row["sample"]], [row["sample"]])
    if (size := row.get("effective_size")) is not None:  # a log has only so many rewards of this method's
        if size < 2 or spread.error < 1e-12:
            return None, None
        spread = Spread(spread.error * (size / (size - 1)) ** 0.5, min(spread.freedom, size - 1))
    low, high = spread.interval(row["mean"], stats.confidence)
    return (max(low, 0.0), min(high, 1.0)) if row.get("reward") == "welfare" else (low, high)


def _adjust(rows: list[Row], family: tuple[str, ...], p_value: str = "p_value") -> None:
    families: dict[tuple[Any, ...], list[Row]] = defaultdict(list)
    for row in rows:
        families[tuple(row[key] for key in family)].append(row)
    for members in families.values():
        for row, adjusted in zip(members, statistics.holm([row[p_value] for row in members]), strict=True):
            row["p_holm"] = adjusted


def rates(rows: list[Row], stats: Stats) -> None:
    for row in rows:
        row["ci_low"], row["ci_high"] = _rate_interval(row, stats, row["mean"], row["sample"])


def means(rows: list[Row], stats: Stats) -> None:
    for row in rows:
        row["ci_low"], row["ci_high"] = _mean_interval(row, stats)


def _differences(rows: list[Row], stats: Stats, of_rates: bool) -> None:
    for row in rows:
        sides = [row["sample"], row["against_sample"]]
        spread = _spread([row["gaps"]], sides)
        if spread.error:  # an interval of no width would claim certainty
            low, high = spread.interval(row["difference"], stats.confidence)
            row["ci_low"], row["ci_high"] = (max(low, -1.0), min(high, 1.0)) if of_rates else (low, high)
        is_binary = of_rates and set(row["gaps"]["values"]) <= {-1, 0, 1}
        if is_binary and all(len(side["seed_means"]) == 1 for side in sides):
            gaps = dict(zip(row["gaps"]["values"], row["gaps"]["counts"], strict=True))
            row["test"], row["p_value"] = "McNemar", statistics.mcnemar(gaps.get(1, 0), gaps.get(-1, 0))
        else:
            row["test"] = "bootstrap" if spread.error else "undefined: the difference never varies"
            row["p_value"] = spread.p_value(row["difference"])
    _adjust(rows, ("suite", "reasoner"))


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
        row["welfare_low"], row["welfare_high"] = _mean_interval(row, stats)
        deadlocks = _rate_interval(row, stats, row["deadlock_rate"], row["deadlock_sample"])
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
        row["ci_low"], row["ci_high"] = spread.interval(row["difference"], stats.confidence)
        row["welch_t"], row["welch_df"], row["p_welch"] = statistics.welch(ours, base)
        row["hedges_g"], row["g_low"], row["g_high"] = statistics.hedges_g(ours, base, stats.confidence)
        seeded = any(len(side["seed_means"]) > 1 for side in sides)
        row["test"] = "bootstrap" if seeded else "Welch"
        row["p_value"] = spread.p_value(row["difference"]) if seeded else row["p_welch"]
    _adjust(rows, ("reward", "checkpoint"))
