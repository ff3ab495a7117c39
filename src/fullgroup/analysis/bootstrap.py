"""The bootstrap over seeds and items (questions, prompts or episodes).

Percentiles of three resampled seeds cover far too little. So the bootstrap gives a standard error, and
Student's t, with Satterthwaite's degrees of freedom, turns that into an interval and a p-value. Seeds add
only what they vary by beyond the noise of single answers, which the items' variance has counted already.

Nothing is drawn: over all possible resamples, a mean's variance is exactly the sample's over its size.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from math import inf, sqrt

import numpy as np

from fullgroup.analysis.statistics import Moments, t_p_value, t_quantile, wilson


@dataclass(frozen=True)
class Items:
    """Items' scores as a histogram."""

    values: Sequence[float]
    counts: Sequence[int]

    @cached_property
    def moments(self) -> Moments:
        size = sum(self.counts)
        if len(self.values) == 1:
            return Moments(size, float(self.values[0]), 0.0)
        values, counts = np.array(self.values, dtype=float), np.array(self.counts)
        mean = float((values * counts).sum() / size)
        return Moments(size, mean, float(((values - mean) ** 2 * counts).sum() / (size - 1)))


@dataclass(frozen=True)
class SeedMeans:
    """Each seed's mean, and the variance that those means would have if the seeds were all alike."""

    means: Sequence[float]
    noise: float

    @property
    def variance(self) -> float:
        return float(np.var(self.means, ddof=1)) if len(set(self.means)) > 1 else 0.0


@dataclass(frozen=True)
class Spread:
    error: float
    freedom: float

    def interval(self, estimate: float, confidence: float) -> tuple[float, float]:
        half = t_quantile(confidence, self.freedom) * self.error
        return estimate - half, estimate + half

    def p_value(self, difference: float) -> float | None:
        return t_p_value(difference / self.error, self.freedom) if self.error else None

    def rate_interval(self, rate: float, size: int, confidence: float) -> tuple[float, float]:
        """Wilson's interval, on the number of coin flips that has this standard error, `size` at most."""
        flips = rate * (1 - rate) / self.error**2 if self.error else inf
        return wilson(rate, min(size, flips), confidence, self.freedom)


def bootstrap(items: Sequence[Items], seeds: Sequence[SeedMeans]) -> Spread:
    """The spread of a mean, or of a difference of means, that has these independent sources of error."""
    by_item = [(sample.moments.variance / sample.moments.size, sample.moments.size) for sample in items]
    by_seed = [(sample.variance / len(sample.means), len(sample.means)) for sample in seeds]
    between = sum(term for term, _ in by_seed)
    excess = max(0.0, between - sum(sample.noise / len(sample.means) for sample in seeds))
    if not (variance := sum(term for term, _ in by_item) + excess):
        return Spread(0.0, inf)
    terms = [(term, size - 1) for term, size in by_item + (by_seed if excess else []) if term]
    freedom = variance**2 / sum(term**2 / own for term, own in terms)
    return Spread(sqrt(variance), max(freedom, min(own for _, own in terms)))
