"""The bootstrap against SciPy's, and by simulation: a true null is seldom rejected."""

from itertools import product

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy import special, stats

from fullgroup.analysis import inference
from fullgroup.analysis.bootstrap import bootstrap
from fullgroup.config.stats import Stats
from simulated_studies import row, sample, totals

STATS = Stats()
TRIALS = 500


def answers(rng, difficulty, seeds, seed_sd):
    """Right or wrong, with a true accuracy of one half."""
    chance = special.expit(difficulty + rng.normal(0, seed_sd, (seeds, 1)))
    return (rng.random(chance.shape) < chance).astype(float)


@pytest.mark.parametrize("decimals", [0, 6], ids=["few values", "many values"])
def test_one_seed_gives_scipys_standard_error(decimals):
    rng = np.random.default_rng(0)
    scores = rng.exponential(size=(1, 300)).round(decimals)
    expected = stats.bootstrap(scores, np.mean, method="percentile", rng=rng).standard_error
    own = sample(scores)
    found = bootstrap([inference.units_of(own)], [inference.seeds_of(own)])
    assert found.error == pytest.approx(expected, rel=0.03)


@given(st.lists(st.integers(-5, 5), min_size=2, max_size=5))
def test_the_error_is_that_of_every_possible_resample(scores):
    size, own = len(scores), sample(np.array([scores], dtype=float))
    every_mean = np.mean(list(product(scores, repeat=size)), axis=1)
    found = bootstrap([inference.units_of(own)], [inference.seeds_of(own)])
    assert found.error**2 == pytest.approx(every_mean.var() * size / (size - 1))


def test_seeds_that_differ_only_by_a_constant_give_students_interval_over_seeds():
    means = np.array([0.1, 0.5, 0.6])
    rows = [row(0, np.tile(means[:, None], 50), bounds=None)]
    inference.means(rows, STATS)
    expected = stats.ttest_1samp(means, 0).confidence_interval()
    assert (rows[0]["ci_low"], rows[0]["ci_high"]) == pytest.approx(tuple(expected))


def test_the_noise_of_a_seeds_mean_is_the_residual_of_a_two_way_table():
    scores = np.random.default_rng(1).normal(size=(4, 25))
    residual = scores - scores.mean(axis=0) - scores.mean(axis=1, keepdims=True) + scores.mean()
    assert inference.seeds_of(sample(scores)).noise == pytest.approx((residual**2).sum() / (3 * 24) / 25)


def test_that_noise_counts_whole_groups():
    sizes, scores = np.array([1, 2, 7, 15]), np.random.default_rng(1).normal(size=(4, 25))
    summed = totals(scores, sizes)
    residual = summed - summed.mean(axis=0) - np.outer(scores.mean(axis=1) - scores.mean(), sizes)
    groups = 25**2 / (sizes**2).sum()
    expected = (residual**2).sum() / 3 / 25**2 * groups / (groups - 1)
    assert inference.seeds_of(sample(scores, sizes)).noise == pytest.approx(expected)


DESIGNS = [(1, 0.0), (3, 0.0), (3, 0.15), (3, 0.6), (10, 0.3)]


@pytest.mark.parametrize(("seeds", "seed_sd"), DESIGNS)
def test_a_true_null_is_rejected_about_one_time_in_twenty(seeds, seed_sd):
    rng, rows = np.random.default_rng(3), []
    for trial in range(TRIALS):
        difficulty = rng.normal(0, 1.5, 200)
        rows.append(row(trial, *(answers(rng, difficulty, seeds, seed_sd) for _ in range(2))))
    inference.rate_differences(rows, STATS)
    rejected = np.mean([own["p_value"] < 0.05 for own in rows])
    print(f"rejected {rejected:.3f}")
    assert 0.015 <= rejected <= 0.075


def test_methods_that_never_differed_may_yet():
    scores = np.ones((1, 200))
    rows = [row(0, scores, scores)]
    inference.rate_differences(rows, STATS)
    assert rows[0]["p_value"] == 1 and -rows[0]["ci_low"] == rows[0]["ci_high"] == pytest.approx(
        0.019, abs=1e-3
    )


def test_a_real_difference_is_found():
    rng = np.random.default_rng(4)
    difficulty = rng.normal(0, 1.5, 400)
    rows = [row(0, answers(rng, difficulty + 1, 3, 0.05), answers(rng, difficulty, 3, 0.05))]
    inference.rate_differences(rows, STATS)
    assert rows[0]["test"] == "bootstrap" and rows[0]["p_holm"] < 0.01 and rows[0]["ci_low"] > 0
