"""Training jobs: stopped and resumed, and on two processes."""

import contextlib
import shutil
import subprocess
import sys
from functools import cache, partial
from pathlib import Path

import pytest
import torch
from safetensors.torch import load_file

import studies
import tiny_study
from fullgroup.errors import UserError
from fullgroup.pipeline.frozen import freeze
from fullgroup.pipeline.job import Job, NoSettings
from fullgroup.store.interrupts import SaveClock, Stopped
from fullgroup.store.records import read_rows
from fullgroup.training.resuming import Resumable

WARM = {"replies": "bare", "format_steps": 3}
ARMS = {"trl": tiny_study.TRL_ARM | WARM, "dpo": {"objective": "dpo"} | WARM, "sft": {"objective": "sft"}}


@pytest.fixture(scope="module")
def config(tmp_path_factory, tiny_model):
    config = tiny_study.config(tiny_model)
    config["selection"]["arms"] |= ARMS | {"odd": {"objective": "grpo", "batch_size": 3}}
    with contextlib.chdir(tmp_path_factory.mktemp("jobs")):
        yield config


def fresh_job(plan, arm):
    (job,) = [job for job in plan.jobs.values() if "training" in job.outputs and job.tags["arm"] == arm]
    Path(job.name).unlink(missing_ok=True)
    shutil.rmtree(job.work_folder, ignore_errors=True)
    return job


def result(job):
    adapter = load_file(Path(job.outputs["weights"]) / "step-4/adapter_model.safetensors")
    return torch.cat([tensor.flatten() for tensor in adapter.values()]), read_rows([job.name])


def undisturbed(config, arm):
    plan = studies.plan(config)
    job = fresh_job(plan, arm)
    studies.run_here(plan, job.name)
    return result(job)


@pytest.fixture(scope="module")
def usual(config):
    return cache(partial(undisturbed, config))


@pytest.mark.parametrize("arm", ["grpo", "trl", "dpo", "sft"])
def test_a_stopped_job_goes_on_to_the_same_result(config, usual, arm, monkeypatch):
    weights, log = usual(arm)
    updates, step_end = [], Resumable.on_step_end

    def terminate_after_each_update(self, args, state, *rest, **keywords):
        updates.append((Path(args.output_dir).name, state.global_step))
        monkeypatch.setattr(SaveClock, "due", lambda _: True)
        monkeypatch.setattr(SaveClock, "stopping", True)
        step_end(self, args, state, *rest, **keywords)

    monkeypatch.setattr(Resumable, "on_step_end", terminate_after_each_update)
    plan = studies.plan(config)
    job = fresh_job(plan, arm)
    for _ in range(8):
        with contextlib.suppress(Stopped):
            studies.run_here(plan, job.name)
        half_written = Job(job, NoSettings).workspace.state / "trainer/checkpoint-99"
        half_written.mkdir(parents=True, exist_ok=True)
    assert len(updates) == len(set(updates)) >= 4
    assert torch.equal(result(job)[0], weights)
    assert result(job)[1] == log


def test_a_non_finite_gradient_in_trl_is_never_saved(config, monkeypatch):
    before_step = Resumable.on_pre_optimizer_step

    def poison(self, args, state, *rest, model, **keywords):
        if state.global_step == 3:
            next(p for p in model.parameters() if p.grad is not None).grad[0] = float("inf")
        before_step(self, args, state, *rest, **keywords)

    monkeypatch.setattr(Resumable, "on_pre_optimizer_step", poison)
    plan = studies.plan(config)
    job = fresh_job(plan, "sft")
    with pytest.raises(UserError, match="gradient is inf at update 4"):
        studies.run_here(plan, job.name)
    assert [
        path.name for path in (Job(job, NoSettings).workspace.state / "trainer").glob("checkpoint-*")
    ] == ["checkpoint-2"]


def assert_same_training(actual, expected):
    # Adam turns rounding in a near-zero gradient into a visible step, so weights are compared in norm.
    assert (actual[0] - expected[0]).norm() < 2e-3 * expected[0].norm()
    for row, wanted in zip(actual[1], expected[1], strict=True):
        for metric in ("loss", "reward", "grad_norm", "dead_groups"):
            assert (row[metric] or 0) == pytest.approx(wanted[metric] or 0, rel=2e-3, abs=1e-4)


@pytest.mark.parametrize("arm", ["trl", "sft", "dpo"])
def test_the_micro_batch_changes_no_result(config, usual, arm):
    small = config | {"compute": {"micro_batch": 1}}
    assert_same_training(undisturbed(small, arm), usual(arm))


@pytest.mark.slow
@pytest.mark.parametrize("arm", ["fgpo", "odd", "trl", "grpo_paper", "full_welfare"])
def test_two_processes_equal_one(config, arm):
    expected = undisturbed(config, arm)
    plan = studies.plan(config | {"compute": {"processes": 2}})
    job = fresh_job(plan, arm)
    assert job.processes == 2
    subprocess.run(
        [sys.executable, "-m", "fullgroup.pipeline.run", freeze(plan), job.name], check=True, timeout=600
    )
    assert_same_training(result(job), expected)
