"""The tables of a user's task, on three prompts."""

from pathlib import Path

import pytest

import generated_study
import studies
from fullgroup.analysis.formats import read_csv
from fullgroup.store.records import write_record

REWARDS = [[1.0, 5.0], [4.0, -2.0, 0.0], [3.0, 3.0]]
CHOSEN = {"lou": [1, 2, 1], "best_fixed": [0, 0, 0], "random": [0, 1, 1]}


def test_results_and_tests(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    config = generated_study.with_own_code(generated_study.config()) | {"seeds": [0]}
    del config["selection"], config["dining"], config["tasks"]["routes"]["arms"]["max"]
    config["tasks"]["routes"]["tfidf"] = False
    plan = studies.plan(config)
    prompts = [{"suite": "routes", "split": "test", "question_id": str(index)} for index in range(3)]
    unseen = {"suite": "routes", "split": "dev", "question_id": "9", "rewards": [100.0]}
    rewards = [prompt | {"rewards": own} for prompt, own in zip(prompts, REWARDS, strict=True)]
    write_record(Path(plan.record("rewards", "routes")), "rewards", [*rewards, unseen], {})
    for parts, arms in (
        (("baselines", "routes"), ["best_fixed", "random"]),
        (("test", "lou", "seed0"), ["lou"]),
    ):
        rows = [
            prompt | {"arm": arm, "seed": 0, "step": 0, "decoding": "argmax", "subset": index}
            for arm in arms
            for prompt, index in zip(prompts, CHOSEN[arm], strict=True)
        ]
        write_record(Path(plan.record("choices", "tasks", *parts)), "choices", rows, {})

    results, tests = (f"{plan.root}/tables/task_{name}.csv" for name in ("results", "tests"))
    studies.run_here(plan, results, tests)
    assert {r["method"]: [r["mean_reward"], r["regret"], r["best_rate"]] for r in read_csv(results)} == {
        "random": pytest.approx([2 / 3, 10 / 3, 1 / 3]),
        "best_fixed": pytest.approx([8 / 3, 4 / 3, 2 / 3]),
        "lou": pytest.approx([8 / 3, 4 / 3, 2 / 3]),
        "oracle": [4, 0, 1],
    }
    assert {row["against"]: row["difference"] for row in read_csv(tests)} == pytest.approx(
        {"random": 2, "best_fixed": 0}
    )
