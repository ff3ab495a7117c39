"""What a job keeps follows what it needs, and gives the results that keeping everything gives."""

import json
import tracemalloc
from collections import defaultdict
from statistics import fmean

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

import studies
from fullgroup.errors import UserError
from fullgroup.store.choices import KEPT_ENTRIES, menu_probabilities, read_step, shortened
from fullgroup.store.records import read_rows, write_record
from fullgroup.tasks import baselines
from fullgroup.tasks.checkpoints import task_scores
from fullgroup.tasks.menus import read_menus
from fullgroup.training.checkpoints import checkpoint_rows, checkpoint_steps, selected_step


@given(st.integers(1, 10**6))
def test_by_default_a_run_has_at_most_25_checkpoints(steps):
    found = checkpoint_steps(steps, 25)
    assert found[-1] == steps and all(step % 25 == 0 for step in found[:-1])
    assert found == [*range(25, steps, 25), steps] if steps <= 625 else 13 <= len(found) <= 25


def test_another_spacing_is_kept():
    assert len(checkpoint_steps(1000, 10)) == 100


@pytest.mark.parametrize("keep", [shortened, dict], ids=["shortened", "whole"])
def test_a_tie_goes_to_the_higher_expected_reward(tmp_path, keep):
    rewards = [{"question_id": str(n), "rewards": np.eye(40)[n].tolist()} for n in range(3)]

    def choice(step, n, entry, share):
        q = np.where(np.arange(40) == entry, share, (1 - share) / 39)
        return keep({"step": step, "question_id": str(n), "subset": entry, "probabilities": q})

    runs = {1: (0, 0.6), 2: (0, 0.8), 3: (1, 0.99), 4: (0, 0.7)}
    rows = [choice(step, n, n + wrong, share) for step, (wrong, share) in runs.items() for n in range(3)]
    write_record(tmp_path / "dev.parquet", "choices", rows, {})
    scores = task_scores(tmp_path / "dev.parquet", rewards)
    assert scores[2] == pytest.approx((1, 0.8)) and scores[3] == (0,)
    assert selected_step(checkpoint_rows("a", 0, scores, [])) == 2
    for n, row in enumerate(read_step(tmp_path / "dev.parquet", 4)):
        assert menu_probabilities(row, 40) == pytest.approx(np.where(np.arange(40) == n, 0.7, 0.3 / 39))


def test_a_sweep_keeps_the_likeliest_entries_and_a_test_keeps_all(tmp_path, tiny_model):
    lines = [f"same {split},l{n},{split}{n},{split}" for split in ("train", "dev") for n in range(20)]
    (tmp_path / "t.csv").write_text("\n".join(["prompt,label,id,split", *lines, "same dev,l0,t,test"]))
    task = {"path": str(tmp_path / "t.csv"), "drop_repeats": False}
    task["arms"] = {"a": {"model": "tiny", "objective": "untrained"}}
    models, folders = {"tiny": {"source": str(tiny_model)}}, {"results": str(tmp_path / "results")}
    plan = studies.plan({"models": models, "folders": folders, "tasks": {"t": task}})
    paths = [plan.record("choices", "tasks", split, "a", "seed0") for split in ("dev", "test")]
    studies.run_here(plan, *paths)
    dev, test = (read_rows([path])[0] for path in paths)
    whole = np.array(test["probabilities"])
    assert dev["entries"] == np.argsort(-whole)[:KEPT_ENTRIES].tolist() and dev["mass"] is None
    assert dev["probabilities"] == pytest.approx(whole[dev["entries"]], rel=1e-3)


MENUS = st.lists(
    st.lists(
        st.tuples(st.sampled_from("abc"), st.sampled_from([0, 0.1, 0.3, 1, 1e17])), min_size=2, max_size=3
    ),
    min_size=1,
    max_size=12,
)


@given(MENUS, st.permutations("abcd"))
def test_best_fixed_is_that_of_exact_means(menus, asked):
    gains, rows = defaultdict(list), []
    for menu in [own for own in menus for _ in own]:
        texts, rewards = map(list, zip(*menu, strict=True))
        rows.append({"candidates": texts, "rewards": rewards})
        for position, (text, reward) in enumerate(menu):
            gains[text].append(reward - fmean(rewards))
            gains[position].append(reward - fmean(rewards))
    expected = max(range(4), key=lambda at: (fmean(gains[asked[at]] or [0]), fmean(gains[at] or [0])))
    assert baselines.BestFixed(rows).choose(asked) == expected


def test_best_fixed_takes_no_more_memory_for_more_rows(monkeypatch):
    monkeypatch.setattr(baselines, "_ROWS_AT_ONCE", 100)
    row, peaks = {"candidates": list("abcdefgh"), "rewards": [n / 7 for n in range(8)]}, []
    for rows in (200, 4000):
        tracemalloc.start()
        baselines.BestFixed(row for _ in range(rows))
        peaks.append(tracemalloc.get_traced_memory()[1])
        tracemalloc.stop()
    assert peaks[1] < 2 * peaks[0]


def test_menus_are_read_back_whole_across_batches(tmp_path, monkeypatch):
    monkeypatch.setattr("fullgroup.store.records._ROWS_AT_ONCE", 3)
    keys = [{"question_id": str(n), "split": ["train", "dev"][n % 5 == 0]} for n in range(20)]
    menus = [
        key | {"prompt": json.dumps("p"), "candidates": [f"a{n // 3}", "b"]} for n, key in enumerate(keys)
    ]
    worth = [key | {"rewards": [None, n % 2], "propensities": [None, 0.5]} for n, key in enumerate(keys)]
    write_record(tmp_path / "menus", "menus", menus, {})
    write_record(tmp_path / "rewards", "rewards", worth, {})
    found = read_menus(tmp_path / "menus", "train", rewards=tmp_path / "rewards")
    expected = [menu | own | {"prompt": "p"} for menu, own in zip(menus, worth, strict=True)]
    assert [{key: row[key] for key in expected[0]} for row in found] == [
        row for row in expected if row["split"] == "train"
    ]
    write_record(tmp_path / "rewards", "rewards", worth[::-1], {})
    with pytest.raises(UserError, match="list different prompts"):
        read_menus(tmp_path / "menus", "train", rewards=tmp_path / "rewards")
