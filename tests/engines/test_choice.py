"""An adapter is tested by an engine that keeps its change, and a record says what ran."""

from importlib.metadata import version

import pytest
import torch
from peft import LoraConfig, PeftModel, get_peft_model

import routing
import studies
import tiny
from fullgroup.errors import UserError
from fullgroup.models.engines import cached, vllm
from fullgroup.models.engines.base import Reply, Request
from fullgroup.models.scoring.rounding import kept_by_vllm
from fullgroup.store.records import read_provenance
from fullgroup.training import run
from model_jobs import engine_of, model_job

ASKED = [Request("which fork", 2)]
SMALL, LARGE = 1e-4, 0.1


def adapter(folder, size):
    model = get_peft_model(tiny.model(), LoraConfig(target_modules="all-linear"))
    for name, weight in model.named_parameters():
        if "lora_B" in name:
            weight.data.normal_(std=size)
    model.save_pretrained(folder := folder / str(size))
    return folder


@pytest.fixture
def job(tmp_path, tiny_model, monkeypatch):
    """As on a GPU, with a stand-in for vLLM."""
    monkeypatch.setattr(cached, "choose_engine", lambda *_, **__: "vllm")
    monkeypatch.setattr(vllm.VllmBackend, "__init__", lambda *_: None)
    monkeypatch.setattr(vllm.VllmBackend, "stream", lambda *_: [(0, Reply("by vLLM", 1, False))])
    return lambda **more: model_job(tmp_path, {"source": str(tiny_model), "dtype": "bfloat16"} | more)


@pytest.mark.parametrize(("size", "least", "most"), [(0, 1, 1), (SMALL, 0, 0.3), (LARGE, 0.99, 1.01)])
def test_the_share_that_is_kept(tmp_path, size, least, most):
    model = PeftModel.from_pretrained(tiny.model().bfloat16(), adapter(tmp_path, size))
    assert least <= kept_by_vllm(model, torch.bfloat16) <= most


@pytest.mark.parametrize(("sizes", "name"), [((SMALL, LARGE), "transformers"), ((LARGE,), "vllm")])
def test_a_runs_checkpoints_go_to_one_engine_that_keeps_them(job, tmp_path, monkeypatch, sizes, name):
    adapters = [adapter(tmp_path, size) for size in sizes]
    for _ in range(2):
        with engine_of(planned := job(), 8) as engine:
            replies = [engine.generate(ASKED, one)[0].text for one in adapters]
        assert planned.workspace.engines == {name} and ("by vLLM" in replies) == (name == "vllm")
        monkeypatch.setattr("transformers.AutoModelForCausalLM.from_pretrained", None)  # all is cached


@pytest.mark.parametrize(("sizes", "setting"), [((SMALL,), "vllm"), ((LARGE, SMALL), "auto")])
def test_where_the_engine_cannot_change_the_job_stops(job, tmp_path, sizes, setting):
    with (
        pytest.raises(UserError, match=r"keeps \d+% of the change"),
        engine_of(job(engine=setting), 8) as engine,
    ):
        for size in sizes:
            engine.generate(ASKED, adapter(tmp_path, size))


def test_records_say_what_ran_and_processes_wait_for_whole_rollouts(tmp_path, tiny_model, monkeypatch):
    monkeypatch.chdir(tmp_path)
    waits, group = [], run.PartialState
    monkeypatch.setattr(run, "PartialState", lambda **given: waits.append(given["timeout"]) or group(**given))
    plan = studies.plan(routing.study(tmp_path, tiny_model, router={"steps": 1}))
    studies.run_here(plan, tested := plan.record("choices", "tasks", "test", "router", "seed0"))
    expected = {"dtype": "float32", "engine": "transformers", "device": "cpu"}
    expected |= {name: version(name) for name in ("torch", "transformers", "peft", "trl")}
    for record in (tested, plan.record("training", "tasks", "router", "seed0")):
        assert read_provenance(record)["ran"] == expected
    assert "ran" not in read_provenance(plan.record("menus", "t"))
    assert waits[0].total_seconds() >= 3600
