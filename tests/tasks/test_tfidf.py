import numpy as np
import pytest
from scipy import sparse
from sklearn.linear_model import Ridge

import routing
import studies
from fullgroup.tasks import tfidf
from task_files import by_method, planned, save

KEY = {"suite": "t", "split": "test", "question_id": "q"}


def test_each_column_is_scikit_learns_ridge_on_the_rows_where_it_is_known():
    rng = np.random.default_rng(0)
    features, rewards = sparse.random(60, 30, 0.2, "csr", np.float32, rng), rng.random((60, 3), np.float32)
    rewards[rng.random(rewards.shape) < 0.4] = np.nan
    *_, (weights, bias) = tfidf._ridge(features, rewards, 0.5, tfidf._SETTINGS)
    found = features @ weights + bias
    for column, own in zip(found.T, rewards.T, strict=True):
        known = ~np.isnan(own)
        mean = (own[known].sum() + 0.5) / (known.sum() + 1)
        model = Ridge(0.3, fit_intercept=False).fit(features[known].toarray(), own[known] - mean)
        assert column == pytest.approx(model.predict(features) + mean, abs=0.02)


def test_menus_that_share_no_text_are_scored_by_their_own_words():
    def rows(numbers):
        menus = [(n, [f"about w{n}x", f"about w{n + 500}x"][:: 1 if n % 2 else -1]) for n in numbers]
        return [
            KEY
            | {
                "prompt": f"tell w{n}x",
                "candidates": menu,
                "rewards": [float(f"w{n}x" in text) for text in menu],
            }
            for n, menu in menus
        ]

    dev, test = rows(range(60, 80)), rows(range(80, 100))
    choices = tfidf.tfidf_choices(
        rows(range(60)),
        dev,
        test,
        lambda picks: sum(r["rewards"][p] for r, p in zip(dev, picks, strict=True)),
    )
    assert (
        np.mean([row["rewards"][choice["subset"]] for row, choice in zip(test, choices, strict=True)]) > 0.9
    )


def test_a_large_task_is_searched_on_a_sample_and_then_fitted_on_every_row(monkeypatch):
    """Each word stands in one row, so a model knows it only if it was fitted on that row."""
    rng, scored = np.random.default_rng(0), []
    rows = [
        KEY | {"prompt": rng.bytes(6).hex(), "candidates": ["a", "b"], "rewards": [n % 2, 1 - n % 2]}
        for n in range(200)
    ]

    def score(picks):
        scored.append(np.mean([row["rewards"][pick] for row, pick in zip(rows, picks, strict=True)]))
        return scored[-1]

    monkeypatch.setattr(tfidf, "_MOST_SEARCHED", 50)
    choices = tfidf.tfidf_choices(rows, rows, rows, score)
    assert len(scored) == len(tfidf._SETTINGS) + 1 and max(scored[:-1]) < 0.8
    assert score([choice["subset"] for choice in choices]) == 1


def test_it_learns_without_the_test_rewards(tmp_path):
    """On test the labels are swapped."""
    splits = ["train", "train", "dev", "test"]
    rows = [
        [f"{['cat', 'dog'][n % 3 > 0]} {n}", "ab"[(n % 3 > 0) != (n % 4 == 3)], splits[n % 4]]
        for n in range(80)
    ]
    results = by_method(
        planned(tmp_path, {"path": save(tmp_path / "t.csv", [["prompt", "label", "split"], *rows])})
    )
    assert results["tfidf"]["mean_reward"] == 0 < results["best_fixed"]["mean_reward"]


@pytest.mark.slow
def test_the_report_opens_with_the_comparison_and_the_cost_of_a_decision(tmp_path, tiny_model):
    config = routing.study(tmp_path, tiny_model, sft={"objective": "sft", "decoding": ["free"]})
    plan = studies.plan(config | {"folders": {"results": str(tmp_path / "results")}})
    studies.run_here(plan)
    results, costs = by_method(plan), by_method(plan, "task_decisions")
    assert results["sft"]["mean_reward"] > 0.85 and results["tfidf"]["mean_reward"] == 1
    assert costs["sft"]["operations"] > 1000 * costs["tfidf"]["operations"] > 0
    page = (tmp_path / "results/routing/report.html").read_text()
    opening = page[page.index("<h1>") : page.index('<h2 id="findings">')]
    assert "<code>sft</code> generating: " in opening and "MFLOP, and <code>tfidf</code>" in opening
    assert "A look-up would do" not in page


@pytest.mark.parametrize("is_log", [False, True])
def test_dev_can_pick_the_classifier_where_a_few_huge_rewards_mislead_the_regression(is_log):
    def row(n, outlier=False):
        rewards = [0.0, 0.0, -1.0]
        rewards[1 - n % 2] = -500.0 if outlier else 1.0
        if is_log and n < 120:
            rewards = [reward if at == n // 2 % 3 else None for at, reward in enumerate(rewards)]
        where = {"suite": "t", "split": "test", "question_id": str(n)}
        return where | {
            "prompt": ["cat", "dog"][n % 2],
            "candidates": ["a", "b", "never"],
            "rewards": rewards,
        }

    train, held = [row(n, outlier=n < 6) for n in range(120)], [row(n) for n in range(120, 124)]
    tried = []

    def dev_score(picks):
        tried.append(sum(r["rewards"][pick] for r, pick in zip(held, picks, strict=True)))
        return tried[-1]

    assert [choice["subset"] for choice in tfidf.tfidf_choices(train, held, held, dev_score)] == [1, 0, 1, 0]
    assert max(tried[:-2]) < max(tried) == 4
