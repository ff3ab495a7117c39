"""Classical intervals and tests on SciPy's distributions.

`scipy.stats` and statsmodels, which the tests compare with, would add a second to each table's job.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from math import inf, sqrt

from scipy import special

POWER = 0.8


@dataclass(frozen=True)
class Moments:
    """A sample's size, mean and unbiased variance, which is exactly 0 for a constant sample."""

    size: int
    mean: float
    variance: float


def t_quantile(confidence: float, freedom: float = inf) -> float:
    """How many standard errors a two-sided interval spans on each side."""
    upper = (1 + confidence) / 2
    return float(special.ndtri(upper) if freedom == inf else special.stdtrit(freedom, upper))


def t_p_value(t: float, freedom: float) -> float:
    return float(2 * special.stdtr(freedom, -abs(t)))


def wilson(rate: float, size: float, confidence: float, freedom: float = inf) -> tuple[float, float]:
    spread = t_quantile(confidence, freedom) ** 2 / size
    half = sqrt(spread * (rate * (1 - rate) + spread / 4))
    low, high = ((rate + spread / 2 + side) / (1 + spread) for side in (-half, half))
    return 0.0 if rate == 0 else low, 1.0 if rate == 1 else high


def mcnemar(only_first: int, only_second: int) -> float:
    """The exact two-sided p-value, from the questions that just one of two methods got right."""
    if only_first == only_second:
        return 1.0
    return min(1.0, 2 * float(special.bdtr(min(only_first, only_second), only_first + only_second, 0.5)))


def holm(p_values: Sequence[float | None]) -> list[float | None]:
    """Step-down adjusted p-values. An undefined test stays undefined, and is not counted."""
    ranked = sorted((p, index) for index, p in enumerate(p_values) if p is not None)
    adjusted: list[float | None] = [None] * len(p_values)
    highest = 0.0
    for rank, (p, index) in enumerate(ranked):
        adjusted[index] = highest = min(1.0, max(highest, p * (len(ranked) - rank)))
    return adjusted


def why_undefined(first: Moments, second: Moments) -> str | None:
    """The reason that Welch's t and Hedges' g do not exist for these samples, if there is one."""
    if min(first.size, second.size) < 2:
        return "a sample has only one value"
    if first.variance == second.variance == 0:
        return "both samples are constant"
    return None


def welch(first: Moments, second: Moments) -> tuple[float, float, float]:
    """t, its degrees of freedom, and the two-sided p-value."""
    a, b = first.variance / first.size, second.variance / second.size
    t = (first.mean - second.mean) / sqrt(a + b)
    freedom = (a + b) ** 2 / (a**2 / (first.size - 1) + b**2 / (second.size - 1))
    return t, freedom, t_p_value(t, freedom)


def hedges_g(first: Moments, second: Moments, confidence: float) -> tuple[float, float, float]:
    """g and the ends of its large-sample interval."""
    total = first.size + second.size
    pooled = ((first.size - 1) * first.variance + (second.size - 1) * second.variance) / (total - 2)
    g = (first.mean - second.mean) / sqrt(pooled) * (1 - 3 / (4 * total - 9))
    half = t_quantile(confidence) * sqrt(total / (first.size * second.size) + g**2 / (2 * (total - 3.94)))
    return g, g - half, g + half


def detectable_effect(first_size: int, second_size: int, confidence: float) -> float:
    """The smallest standardised difference that a two-sided t test finds with probability `POWER`."""
    freedom = first_size + second_size - 2
    shift = special.nctdtrinc(freedom, 1 - POWER, t_quantile(confidence, freedom))
    return float(shift) * sqrt(1 / first_size + 1 / second_size)
