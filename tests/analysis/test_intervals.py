"""Intervals cover, stay within what a reward can be, have a width, and respect `group_by`."""

import random

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy import stats

import servers
import studies
from fullgroup.analysis import inference
from fullgroup.analysis.database import query
from fullgroup.analysis.intervals import mean_interval
from fullgroup.analysis.sources import runnable
from fullgroup.config.stats import Stats
from fullgroup.store.records import read_rows, write_record
from simulated_studies import NEAR_PERFECT, USUAL, coverage, row
from task_files import by_method, planned, save, table


@pytest.mark.parametrize("design", USUAL)
def test_intervals_cover(design):
    assert 0.93 <= coverage(USUAL[design]) <= 0.98


@pytest.mark.parametrize("design", NEAR_PERFECT)
def test_intervals_cover_near_a_perfect_score(design):
    assert coverage(NEAR_PERFECT[design]) >= 0.93


@pytest.mark.parametrize("size", [30, 120, 1000])
def test_exact_coverage_has_no_dip_near_a_perfect_score(size):
    ends = np.array([mean_interval([0] * wrong + [1] * (size - wrong), (0, 1)) for wrong in range(20)])
    for rate in 1 - np.linspace(0.01, 3.3, 300) / size:
        assert (
            stats.binom.pmf(range(20), size, 1 - rate) @ ((ends[:, 0] <= rate) & (rate <= ends[:, 1])) >= 0.95
        )


def test_right_and_wrong_get_wilsons_interval():
    for right in (60, 120):
        expected = stats.binomtest(right, 120).proportion_ci(method="wilson")
        assert mean_interval([1] * right + [0] * (120 - right), (0, 1)) == pytest.approx(tuple(expected))


@given(
    st.lists(st.tuples(st.sampled_from([-3, -2.9, 0.1, 7]), st.integers(0, 5)), max_size=30), st.booleans()
)
def test_an_interval_has_a_width_and_holds_the_mean_within_the_bounds(drawn, is_grouped):
    rewards, groups = [reward for reward, _ in drawn], [group for _, group in drawn]
    low, high = mean_interval(rewards, (-3, 7), groups=groups if is_grouped else None)
    if len(set(groups) if is_grouped else groups) < 2:
        assert low is high is None
    else:
        assert -3 <= low < high <= 7 and low - 1e-9 <= np.mean(rewards) <= high + 1e-9


def test_the_sql_gives_what_the_simulations_take_it_to(tmp_path):
    rng, sizes = np.random.default_rng(0), np.array([1, 1, 2, 5, 9])
    scores = {"a": rng.random((3, 18)) + [[0], [0.5], [1]], "b": rng.random((1, 18))}
    keys = [{"suite": "t", "split": "test", "question_id": str(n)} for n in range(18)]
    worth = np.vstack(list(scores.values())).T.tolist()
    runs = [("a", 0), ("a", 1), ("a", 2), ("b", 0)]
    rows = {
        "rewards": [key | {"rewards": own} for key, own in zip(keys, worth, strict=True)],
        "choices": [
            key | {"arm": arm, "seed": seed, "step": 0, "decoding": "argmax", "subset": entry}
            for entry, (arm, seed) in enumerate(runs)
            for key in keys
        ],
        "clusters": [
            {"suite": "t", "question_id": str(n), "cluster": int(own)}
            for n, own in enumerate(np.repeat(range(5), sizes))
        ],
    }
    for kind, own in rows.items():
        write_record(tmp_path / kind, kind, own, {})
    pair = {"pair": 0, "method": "a", "against": "b", "decoding": "argmax", "against_decoding": "argmax"}
    (found,) = query(
        runnable("task_tests"), {kind: [str(tmp_path / kind)] for kind in rows}, {"pairs": [pair]}
    )
    expected = row(0, scores["a"], scores["b"], sizes, (np.min(worth), np.max(worth)))
    assert found["sample"] == {key: pytest.approx(value) for key, value in expected["sample"].items()}
    inference.mean_differences([found], Stats())
    inference.mean_differences([expected], Stats())
    for column in ("difference", "ci_low", "ci_high", "p_value"):
        assert found[column] == pytest.approx(expected[column])


def test_a_tasks_interval_is_over_its_groups(tmp_path):
    rng = random.Random(0)
    rights = [int(rng.random() < 0.6) for _ in range(100)]
    lines = [[f"{n} {k}", f"c{n}", a, 1 - a] for n, a in enumerate(rights) for k in range(5)]
    path = save(tmp_path / "t.csv", [["prompt", "customer", "a", "b"], *lines])
    plan = planned(
        tmp_path, {"path": path, "columns": {"menu": ["a", "b"]}, "group_by": "customer", "tfidf": False}
    )
    found = by_method(plan)["best_fixed"]
    right = round(found["mean_reward"] * 20)
    expected = mean_interval([1] * 5 * right + [0] * 5 * (20 - right), (0, 1), groups=np.arange(100) // 5)
    assert found["questions"] == 100 and (found["ci_low"], found["ci_high"]) == pytest.approx(expected)
    assert found["ci_high"] - found["ci_low"] > 0.35


def test_a_logs_repeated_prompts_are_clusters(tmp_path):
    lines = [[f"prompt {n}", "ab"[k % 2], n % 2] for n in range(20) for k in range(6)]
    task = {
        "path": save(tmp_path / "t.csv", [["prompt", "candidate", "reward"], *lines]),
        "logging": "uniform",
    }
    plan = planned(tmp_path, task | {"tfidf": False})
    assert by_method(plan)["best_fixed"]["questions"] == 24
    assert len({row["cluster"] for row in read_rows([plan.record("clusters", "tasks", "t")])}) == 4


def test_a_suites_interval_is_over_its_groups(tmp_path, monkeypatch):
    lines = [[f"Topic {n}, question {k}?", n % 2, n] for n in range(50) for k in range(4)]
    source = save(tmp_path / "q.csv", [["question", "answer", "topic"], *lines])
    (tmp_path / "quiet_kit.py").write_text("def quiet(question):\n    return None\n")
    monkeypatch.chdir(tmp_path)
    selection = {
        "suites": {"s": {"source": source, "grader": "numeric", "group_by": "topic"}},
        "tfidf": False,
    }
    selection |= {"tools": {"own": {"t": "quiet_kit:quiet"}}, "reasoners": {"r": {"model": "m"}}}
    with servers.serve(lambda _: (200, servers.completion("1"))) as url:
        models = {"m": {"source": "m", "endpoint": {"base_url": f"{url}/v1"}}}
        found = table(studies.plan({"models": models, "selection": selection}), "selection_accuracy")[0]
    right = round(found["accuracy"] * 10)
    expected = mean_interval([1] * 4 * right + [0] * 4 * (10 - right), (0, 1), groups=np.arange(40) // 4)
    assert found["questions"] == 40 and (found["ci_low"], found["ci_high"]) == pytest.approx(expected)
