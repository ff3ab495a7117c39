import json
import runpy
from pathlib import Path
from statistics import fmean

import pytest
import yaml

import studies
from fullgroup.errors import UserError
from fullgroup.store.records import read_rows

EXAMPLE = studies.REPO / "examples/retrievers"


def write_task(path, test_rewards=None):
    """The prompt's last word is the best reply. Menus differ in size and order."""
    rows = []
    for n in range(48):
        best, split = ["left", "right"][n % 3 == 0], ["train", "train", "dev", "test"][n % 4]
        menu = ["left", "right", "wait"][: 2 + (n % 5 == 0)][:: 1 if n % 7 else -1]
        rewards = [float(text == best) for text in menu]
        if split == "test" and test_rewards:
            rewards = [test_rewards.get(text, 0) for text in menu]
        rows.append(
            {"id": n, "prompt": f"{n} {best}", "candidates": menu, "rewards": rewards, "split": split}
        )
    path.write_text("\n".join(map(json.dumps, rows)))


@pytest.fixture
def config(tmp_path, tiny_model):
    write_task(tmp_path / "my task.jsonl")
    training = {"model": "tiny", "steps": 24, "checkpoint_every": 8, "batch_size": 8, "learning_rate": 0.003}
    arms = {"policy": {"entropy_bonus": 0.2}, "base": {"objective": "untrained"}}
    return {
        "models": {"tiny": {"source": str(tiny_model)}},
        "folders": {"results": str(tmp_path / "results")},
        "tasks": {"echo": {"path": str(tmp_path / "my task.jsonl"), "training": training, "arms": arms}},
    }


def made(plan, *parts):
    studies.run_here(plan, plan.record(*parts))
    return read_rows([plan.record(*parts)])


def test_a_policy_learns_and_is_tested_at_its_best_dev_checkpoint(config):
    plan = studies.plan(config)
    rewards = {row["question_id"]: row["rewards"] for row in made(plan, "rewards", "echo")}

    def mean(rows):
        return fmean(rewards[row["question_id"]][row["subset"]] for row in rows)

    test, before = (
        [row for row in made(plan, "choices", "tasks", "test", arm, "seed0") if row["decoding"] == "argmax"]
        for arm in ("policy", "base")
    )
    sweep = made(plan, "choices", "tasks", "dev", "policy", "seed0")
    checkpoints = made(plan, "checkpoints", "policy", "seed0")
    scores = {step: mean(row for row in sweep if row["step"] == step) for step in (8, 16, 24)}
    [selected] = [row["step"] for row in checkpoints if row["selected"]]
    assert {row["step"]: row["dev_score"] for row in checkpoints} == pytest.approx(scores)
    assert scores[selected] == max(scores.values())
    assert {(row["step"], row["split"]) for row in test} == {(selected, "test")} and len(test) == 12
    fixed = [row for row in made(plan, "choices", "tasks", "baselines", "echo") if row["arm"] == "best_fixed"]
    assert mean(fixed) == pytest.approx(2 / 3)
    assert mean(test) > max(0.9, mean(before))


def test_best_fixed_ignores_test_rewards(config):
    write_task(Path(config["tasks"]["echo"]["path"]), test_rewards={"right": 1000})
    plan = studies.plan(config | {"seeds": [0, 1]})
    menus = {row["question_id"]: row["candidates"] for row in made(plan, "menus", "echo")}
    rows = made(plan, "choices", "tasks", "baselines", "echo")
    assert {menus[row["question_id"]][row["subset"]] for row in rows if row["arm"] == "best_fixed"} == {
        "left"
    }
    draws = [
        [row["subset"] for row in rows if (row["arm"], row["seed"]) == ("random", seed)] for seed in (0, 1)
    ]
    assert len(draws[0]) == len(draws[1]) == 12 and draws[0] != draws[1]


def test_what_a_change_reruns(config, tmp_path):
    def fingerprints():
        jobs = studies.plan(config).jobs.values()
        return {job.name: job.fingerprint for job in jobs if job.tags.get("arm") == "policy"}

    task, before = config["tasks"]["echo"], fingerprints()
    task["path"] = str(Path(task["path"]).rename(tmp_path / "moved.jsonl"))
    task["arms"]["other"] = {"objective": "sft"}
    assert len(before) == 5 and fingerprints() == before
    write_task(Path(task["path"]), test_rewards={"left": 2})
    assert not set(fingerprints().values()) & set(before.values())


def test_a_file_that_is_missing_or_edited_after_planning_is_refused(config):
    plan, path = studies.plan(config), Path(config["tasks"]["echo"]["path"])
    write_task(path, test_rewards={"left": 2})
    with pytest.raises(UserError, match="changed after the run was planned"):
        made(plan, "menus", "echo")
    path.unlink()
    with pytest.raises(UserError, match="tasks.echo.path: there is no file"):
        studies.plan(config)


def test_a_test_prompt_beyond_the_context_is_refused_before_training(config):
    row = {
        "id": "long",
        "prompt": "left " * 5000,
        "candidates": ["a", "b"],
        "rewards": [0, 1],
        "split": "test",
    }
    with Path(config["tasks"]["echo"]["path"]).open("a") as handle:
        handle.write("\n" + json.dumps(row))
    with pytest.raises(UserError, match="task echo, prompt long .*the model's context is 4,096"):
        made(studies.plan(config), "training", "tasks", "policy", "seed0")


def test_the_example_loads_and_its_script_gives_its_data(tmp_path, monkeypatch):
    runpy.run_path(str(EXAMPLE / "make_queries.py"))["write"](tmp_path / "queries.csv")
    assert (tmp_path / "queries.csv").read_text() == (EXAMPLE / "queries.csv").read_text()
    monkeypatch.chdir(studies.REPO)
    config = yaml.safe_load((EXAMPLE / "config.yaml").read_text()) | {"folders": {"results": str(tmp_path)}}
    assert len(made(studies.plan(config), "menus", "retrievers")) == 450
