"""What a task's arms see of its file, and what they report."""

import json
import shutil

import pytest

import studies
import tiny
from fullgroup.models.scoring import candidates as scoring
from fullgroup.store.records import read_rows


def planned(tmp_path, model, arm, **columns):
    rows = [
        {"prompt": split, "split": split, "candidates": ["left", "right"], "rewards": [0, 1]} | columns
        for split in ("train", "dev", "test")
    ]
    (tmp_path / "task.jsonl").write_text("\n".join(map(json.dumps, rows)))
    task = {"path": str(tmp_path / "task.jsonl"), "arms": {"arm": {"model": "tiny", "steps": 1} | arm}}
    folders = {"results": str(tmp_path / "results")}
    return studies.plan(
        {"models": {"tiny": {"source": str(model)}}, "folders": folders, "tasks": {"t": task}}
    )


def test_tools_and_template_arguments_reach_training_the_sweep_and_the_test(
    tmp_path, tiny_model, monkeypatch
):
    model = shutil.copytree(tiny_model, tmp_path / "model")
    (model / "chat_template.jinja").write_text("{{ greeting }}{{ tools | tojson if tools }}" + tiny.TEMPLATE)
    tools = json.dumps([{"type": "function", "function": {"name": "take", "strict": None}}])
    plan = planned(tmp_path, model, {}, tools=tools, chat_template_kwargs={"greeting": "hello"})
    seen, check = set(), scoring.require_menus

    def note(model, prompts, candidates):
        seen.update(tiny.tokenizer().batch_decode(list(prompts)))
        check(model, prompts, candidates)

    monkeypatch.setattr(scoring, "require_menus", note)
    studies.run_here(plan, record := plan.record("choices", "tasks", "test", "arm", "seed0"))
    assert [row["decoding"] for row in read_rows([record])] == ["argmax", "free"]
    assert seen == {
        f"hello{tools}<|im_start|>user\n{split}<|im_end|>\n<|im_start|>assistant\n"
        for split in ("train", "dev", "test")
    }


def test_an_arm_of_trls_reports_an_adapter_without_effect(tmp_path, tiny_model):
    plan = planned(tmp_path, tiny_model, {"objective": "dpo", "learning_rate": 1e-30})
    with pytest.warns(UserWarning, match="adapter changes none"):
        studies.run_here(plan, plan.record("training", "tasks", "arm", "seed0"))


def test_the_stable_decay_schedule_holds_the_rate_and_then_falls_evenly(tmp_path, tiny_model):
    arm = {
        "steps": 10,
        "schedule": "stable_decay",
        "learning_rate": 0.01,
        "warmup_steps": 2,
        "format_steps": 1,
    }
    plan = planned(tmp_path, tiny_model, arm)
    (path,) = [job.outputs["training"] for job in plan.jobs.values() if "training" in job.outputs]
    studies.run_here(plan, path)
    rates = [100 * row["learning_rate"] for row in read_rows([path])]
    assert rates == pytest.approx([0, 0.5, 1, 1, 1, 1, 1, 0.75, 0.5, 0.25])
