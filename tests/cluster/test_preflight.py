import shutil
from pathlib import Path

import pytest

import studies
import tiny
import tiny_study
from fullgroup.errors import UserError


@pytest.mark.slow
def test_preflight_tries_every_use_of_a_model_and_leaves_no_result(tmp_path, tiny_model, monkeypatch):
    monkeypatch.chdir(tmp_path)
    config = tiny_study.config(tiny_model) | {"seeds": [0, 1]}
    config["models"]["other"] = {"source": str(shutil.copytree(tiny_model, tmp_path / "other"))}
    config["selection"]["reasoners"]["other"] = {"model": "other", "max_tokens": 2}
    config["selection"]["arms"]["grpo"] = tiny_study.TRL_ARM
    free = {"mode": "free", "groups": 1, "group_size": 2, "rounds": 2, "evaluation": {"modes": ["free"]}}
    config["dining"]["arms"]["grpo_paper"] |= free
    plan = studies.plan(config)
    studies.run_here(plan, *(job.name for job in plan.jobs.values() if job.rule == "preflight_model"))
    reports = {
        str(p.relative_to("results/tiny/preflight")) for p in Path(plan.root).glob("preflight/*/*.txt")
    }
    assert reports == {
        "other/answer-letter.txt",
        "tiny/answer-text.txt",
        "tiny/play-free.txt",
        "tiny/play-menu.txt",
        "tiny/train_philosopher-full_group-menu.txt",
        "tiny/train_philosopher-grpo-free.txt",
        "tiny/train_philosopher-grpo-free-adapter.txt",
        "tiny/train_selector-fgpo-menu.txt",
        "tiny/train_selector-fgpo-menu-adapter.txt",
        "tiny/train_selector-grpo-free.txt",
        "tiny/train_selector-grpo-free-adapter.txt",
    }
    assert {path.name for path in Path(plan.root).glob("preflight/checkpoints/*/*/*")} == {"step-1"}
    for kind in ("checkpoints", "records/outcomes", "records/training", "records/episodes"):
        assert not Path(plan.root, kind).exists()


def test_preflight_finds_a_context_that_is_too_short(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    plan = studies.plan(
        tiny_study.config(tiny.save(tmp_path / "short", max_position_embeddings=32), ["selection"])
    )
    with pytest.raises(UserError, match="the model's context is 32"):
        studies.run_here(plan, f"{plan.root}/preflight/tiny/answer-text.txt")
