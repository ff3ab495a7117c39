"""Intervals that stay within what a score can be, and allow for outcomes too rare to have been met."""

from collections import defaultdict
from collections.abc import Hashable, Sequence
from math import hypot, sqrt
from statistics import fmean

import numpy as np
from scipy import special

from fullgroup.analysis.bootstrap import SeedMeans, Spread, Units, bootstrap
from fullgroup.analysis.statistics import t_quantile, wilson

Bounds = tuple[float, float]
Interval = Bounds | tuple[None, None]
RATE = (0.0, 1.0)
_ENOUGH_DIFFERENCES = 30


def mean_interval(
    rewards: Sequence[float],
    bounds: Bounds,
    confidence: float = 0.95,
    groups: Sequence[Hashable] | None = None,
    known: float | None = None,
) -> Interval:
    """Of one policy's mean reward. `bounds` are the menus' lowest and highest, and `groups` each prompt's.

    For a log, `rewards` are its linearised scores, and `known` its effective sample size.
    """
    by_group = defaultdict(list)
    for group, reward in zip(range(len(rewards)) if groups is None else groups, rewards, strict=True):
        by_group[group].append(reward)
    if len(by_group) < 2:
        return None, None
    own, mean = by_group.values(), fmean(rewards)
    units = Units([*map(fmean, own)], [1] * len(own), [*map(len, own)])
    return interval(mean, units, SeedMeans([mean], 0.0), bounds, confidence, known)


def interval(
    mean: float,
    units: Units,
    seeds: SeedMeans,
    bounds: Bounds | None,
    confidence: float,
    known: float | None = None,
) -> Interval:
    """Wilson's interval between the bounds, on the number of coin flips that has this standard error.

    `known` is a log's effective sample size: it has only so many rewards of this method's choices.
    """
    if units.count < 2 or (known is not None and known < 2):
        return None, None
    spread = bootstrap([units], [seeds])
    if known is not None:
        spread = Spread(spread.error * sqrt(known / (known - 1)), min(spread.freedom, known - 1))
    if bounds is None:
        return spread.interval(mean, confidence) if spread.error else (None, None)
    lowest, highest = bounds
    if not (span := highest - lowest):
        return None, None
    rate = min(max((mean - lowest) / span, 0.0), 1.0)
    low = high = rate
    is_one_draw_each = len(seeds.means) == 1 and units.count == units.items and not known
    if is_one_draw_each and set(units.values) <= set(bounds):
        low, high = _flips_interval(rate, units.count, confidence)
    elif spread.error and 0 < rate < 1:
        flips = rate * (1 - rate) / (spread.error / span) ** 2
        low, high = _flips_interval(rate, flips, confidence, spread.freedom)

    # The worst reward may be too rare to have been met. So may a unit unlike the many that agree.
    items = known or units.items
    odd_units = _unseen(min(units.effective, items), confidence) * units.mode[1] / units.count
    low = min(low, rate * (1 - max(odd_units, _unseen(items, confidence))))
    high = max(high, rate + (1 - rate) * odd_units)
    return lowest + low * span, min(lowest + high * span, highest)


def _unseen(draws: float, confidence: float) -> float:
    """How often something may happen that never did in so many draws."""
    return wilson(0, draws, confidence)[1]


def _flips_interval(rate: float, flips: float, confidence: float, freedom: float = np.inf) -> Bounds:
    """Wilson's covers as little as 84% with a few failures, so it reaches the exact one-sided bounds."""
    low, high = wilson(rate, flips, confidence, freedom)
    heads, tails = rate * flips, (1 - rate) * flips
    if 0 < heads < tails:
        low = min(low, float(special.betaincinv(heads, tails + 1, 1 - confidence)))
    if 0 < tails < heads:
        high = max(high, float(special.betaincinv(heads + 1, tails, confidence)))
    return low, high


def widened(spread: Spread, gaps: Units, span: float, confidence: float) -> Spread:
    """Of a paired difference. Where two methods seldom differ, the sample's variance says too little.

    It gains Wilson's term for differences like the largest that was met, or like `span` if none was.
    """
    usual, agreeing = gaps.mode
    doubt = max(0.0, 1 - (gaps.count - agreeing) / min(gaps.count, _ENOUGH_DIFFERENCES))
    largest = float(np.max(gaps.shares * np.abs(gaps.values - usual)))
    # A whole group may differ, where only single prompts were seen to.
    is_unknown = agreeing == gaps.count or gaps.count < gaps.items
    step = max(largest, is_unknown * doubt**2 * span / gaps.effective)
    return Spread(hypot(spread.error, sqrt(doubt) * t_quantile(confidence) * step), spread.freedom)
