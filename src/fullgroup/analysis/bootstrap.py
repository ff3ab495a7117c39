"""The bootstrap over seeds and units (questions, prompts, episodes or clusters).

Percentiles of three resampled seeds cover far too little. So the bootstrap gives a standard error, and
Student's t turns that into an interval and a p-value. Seeds add only
what they vary by beyond the noise of single answers, which the units' variance has counted already.

Nothing is drawn: over all possible resamples, a mean's variance is exactly the sample's over its size.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from math import inf, sqrt

import numpy as np

from fullgroup.analysis.statistics import t_p_value, t_quantile

ROUNDING = 1e-12


class Units:
    """The independent units of a test: single items, or the clusters of `group_by`.

    As a histogram: `counts` units have `sizes` items each, and the mean score `values`.
    """

    def __init__(self, values: Sequence[float], counts: Sequence[int], sizes: Sequence[int]) -> None:
        self.values, self.counts, self.sizes = np.array(values, float), np.array(counts), np.array(sizes)
        self.count, self.items = int(self.counts.sum()), int(self.counts @ self.sizes)
        self.shares = self.sizes / self.items
        self.mean = float(self.counts @ (self.shares * self.values))
        self.effective = 1 / float(self.counts @ self.shares**2)
        """The number of units of one size that would tell as much."""

    @property
    def variance(self) -> float:
        """Of the mean, by leaving out one unit at a time. For units of one size, that is s² / n."""
        if np.ptp(self.values) <= ROUNDING * np.abs(self.values).max():
            return 0.0
        moves = self.shares * (self.values - self.mean) / (1 - self.shares)
        return float(self.counts @ moves**2) * (self.count - 1) / self.count

    @cached_property
    def mode(self) -> tuple[float, int]:
        """The commonest value and the units that have it, which are none if no two agree."""
        values, places = np.unique(self.values.round(12), return_inverse=True)
        counts = np.bincount(places, self.counts)
        return float(values[counts.argmax()]), int(counts.max()) if counts.max() > 1 else 0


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


def bootstrap(units: Sequence[Units], seeds: Sequence[SeedMeans]) -> Spread:
    """The spread of a mean, or of a difference of means, that has these independent sources of error."""
    by_item = [(sample.variance, max(2, sample.effective)) for sample in units]
    by_seed = [(sample.variance / len(sample.means), len(sample.means)) for sample in seeds]
    between = sum(term for term, _ in by_seed)
    noise = sum(sample.noise / len(sample.means) for sample in seeds)
    excess = between - noise if between > noise * (1 + 1e-6) else 0.0  # one odd answer makes them equal
    if not (variance := sum(term for term, _ in by_item) + excess):
        return Spread(0.0, inf)
    # Satterthwaite's rule across both kinds trusts a few seeds too much when they happen to lie close.
    kinds = [
        _pooled(terms) for terms in (by_item, by_seed if excess else []) if any(term for term, _ in terms)
    ]
    freedom = variance / sum(term / own for term, own in kinds)
    return Spread(sqrt(variance), max(freedom, min(own for _, own in kinds)))


def _pooled(terms: Sequence[tuple[float, float]]) -> tuple[float, float]:
    """From variances with their samples' sizes to their sum, with Satterthwaite's degrees of freedom."""
    total = sum(term for term, _ in terms)
    return total, total**2 / sum(term**2 / (size - 1) for term, size in terms if term)
