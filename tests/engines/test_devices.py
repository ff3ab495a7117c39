"""Machines with GPUs, as torch and nvidia-smi would describe them."""

import contextlib
import os
from functools import cached_property
from types import SimpleNamespace

import pytest
import torch
from hypothesis import given
from hypothesis import strategies as st
from torch._native.common_utils import check_native_jit_disabled
from transformers import TrainingArguments

import studies
import tiny_study
from fullgroup.config.models import Model
from fullgroup.errors import UserError
from fullgroup.models.engines import choice, vllm
from fullgroup.models.hub import devices
from fullgroup.models.hub.devices import VISIBLE, claim_gpus
from fullgroup.pipeline import compiler
from fullgroup.pipeline.run import run_job
from fullgroup.store.records import read_rows


@pytest.fixture
def machine(tmp_path, monkeypatch):
    def build(driver="580.65.06", cuda="13.0", gpus=4, visible=None, capability=(9, 0)):
        def count():
            listed = os.environ.get(VISIBLE)
            return (
                0
                if not cuda
                else gpus
                if listed is None
                else min(gpus, len(listed.replace(",", " ").split()))
            )

        monkeypatch.setattr(
            os, "environ", {"PATH": str(tmp_path)} | ({} if visible is None else {VISIBLE: visible})
        )
        if driver:
            (tmp_path / "nvidia-smi").write_text(f"#!/bin/sh\necho {driver}; echo {driver}")
            (tmp_path / "nvidia-smi").chmod(0o755)
        monkeypatch.setattr(torch.version, "cuda", cuda)
        monkeypatch.setattr(torch.cuda, "device_count", count)
        starts = driver and (driver >= "580" or cuda == "12.9")
        monkeypatch.setattr(torch.cuda, "is_available", lambda: bool(starts and count()))
        monkeypatch.setattr(torch.cuda, "get_arch_list", lambda: ["sm_75", "sm_90a", "sm_120", "compute_120"])
        monkeypatch.setattr(torch.cuda, "get_device_capability", lambda: capability)
        monkeypatch.setattr(torch.cuda, "get_device_name", lambda: "The card")

    return build


@pytest.mark.parametrize(
    ("node", "wanted", "message"),
    [
        ({"driver": "535.104.05"}, 1, r"driver is 535.104.05.*CUDA 13.0\) needs R580.*make gpu CUDA=12"),
        ({"driver": "535.104.05"}, 0, "needs R580.*To run on the CPU, export CUDA_VISIBLE_DEVICES=''"),
        ({"driver": None, "gpus": 0}, 1, "no NVIDIA driver was found"),
        ({"cuda": None}, 1, "is a CPU build; run `make gpu`"),
        ({"visible": ""}, 1, "CUDA does not start .CUDA_VISIBLE_DEVICES is ''"),
        ({"visible": "3"}, 2, "asked for 2 GPUs and sees 1"),
        ({"capability": (7, 0)}, 1, "compute capability 7.0, .* needs 7.5"),
    ],
)
def test_a_job_with_a_gpu_never_falls_back_to_the_cpu(machine, node, wanted, message):
    machine(**node)
    with pytest.raises(UserError, match=message):
        claim_gpus(wanted)


@pytest.mark.parametrize(
    ("node", "claim", "left"),
    [
        ({}, (2,), "0,1"),
        ({"visible": "GPU-b,GPU-a,GPU-c"}, (2,), "GPU-b,GPU-a"),
        ({"driver": "535.104.05", "cuda": "12.9"}, (1,), "0"),
        ({}, (0,), None),
        ({"visible": "2,3"}, (0, 1), "2"),
        ({"driver": "535.104.05", "visible": ""}, (0, 1), ""),
        ({"driver": "535.104.05", "cuda": None}, (0,), None),
        ({"driver": None, "gpus": 0}, (0, 1), None),
    ],
)
def test_a_job_sees_the_gpus_that_it_uses(machine, node, claim, left):
    machine(**node)
    claim_gpus(*claim)
    assert os.environ.get(VISIBLE) == left


@pytest.mark.parametrize("variable", [VISIBLE, "SLURM_JOB_GPUS"])
def test_a_planned_job_stops_before_it_loads_its_model(machine, tmp_path, tiny_model, monkeypatch, variable):
    monkeypatch.chdir(tmp_path)
    plan = studies.plan(tiny_study.config(tiny_model, ["selection"]))
    job = next(job for job in plan.jobs.values() if job.rule == "enumerate_outcomes")
    machine(driver="535.104.05")
    os.environ[variable] = "0"
    with pytest.raises(UserError, match="needs R580(?!.*To run on the CPU)"):
        run_job(job, "", is_supervised=False)


def test_vllm_needs_no_nvcc_and_gives_way_without_any_compiler(machine, monkeypatch, tmp_path):
    machine()
    monkeypatch.setattr(devices.sysconfig, "get_path", lambda name: tmp_path)
    (header := tmp_path / "Python.h").touch()
    monkeypatch.setattr(choice, "find_spec", lambda name: True)
    assert choice.choose_engine(Model(source="a")) == "transformers"
    with pytest.raises(UserError, match="need gcc or clang"):
        vllm.prepare_vllm()
    os.environ["CC"] = "cc"
    assert choice.choose_engine(Model(source="a")) == "vllm"
    vllm.prepare_vllm()
    assert os.environ["VLLM_USE_FLASHINFER_SAMPLER"] == "0"
    header.unlink()
    assert choice.choose_engine(Model(source="a")) == "transformers"


def test_adapters_in_float32_are_not_given_to_vllm_on_a_gpu(machine, monkeypatch, tiny_model):
    config = tiny_study.config(tiny_model, ["dining"])
    config["models"]["tiny"] |= {"engine": "vllm", "dtype": "float32"}
    with pytest.raises(UserError, match="only in 16 bits"):
        studies.plan(config)
    machine()
    for name in ("find_spec", "has_c_compiler"):
        monkeypatch.setattr(choice, name, lambda *_: True)
    chosen = [
        choice.choose_engine(Model(source="a", dtype=dtype), with_adapters)
        for dtype, with_adapters in [("float32", True), ("float32", False), ("bfloat16", True)]
    ]
    assert chosen == ["transformers", "vllm", "vllm"]


def test_a_job_on_trl_is_not_queued_for_a_gpu_without_a_compiler(tiny_model, tmp_path, monkeypatch, capsys):
    monkeypatch.chdir(tmp_path)
    config = tiny_study.config(tiny_model, ["selection"])
    config["selection"]["arms"]["dpo"] = {"objective": "dpo"}
    plan = studies.plan(config)
    dpo, fgpo = (plan.job(plan.record("training", "selection", arm, "seed0")) for arm in ("dpo", "fgpo"))
    monkeypatch.setattr(compiler, "find_spec", lambda name: True)
    monkeypatch.setattr(compiler, "has_c_compiler", lambda: False)
    with pytest.raises(UserError, match="made by TRL on a GPU"):
        compiler.require_compiler(dpo, slurm_gpus=4)
    compiler.require_compiler(dpo, slurm_gpus=0)
    compiler.require_compiler(fgpo, slurm_gpus=4)
    assert not capsys.readouterr().err
    compiler.require_compiler(next(job for job in plan.jobs.values() if job.generates), slurm_gpus=4)
    assert "will generate with transformers" in capsys.readouterr().err


def test_torch_compiles_no_kernel_of_its_own(machine):
    machine()
    is_off = check_native_jit_disabled.__wrapped__  # torch itself asks only once
    assert not is_off()
    claim_gpus(1)
    assert is_off()


def shape(heads, key_value_heads, inner, vocabulary):
    return SimpleNamespace(
        num_attention_heads=heads,
        num_key_value_heads=key_value_heads,
        intermediate_size=inner,
        vocab_size=vocabulary,
    )


@pytest.mark.parametrize(
    ("config", "sizes"),
    [
        (shape(28, 4, 18944, 152064), [1, 2, 2, 4, 4, 4, 4, 4]),  # Qwen2.5-7B
        (shape(12, 2, 8960, 151936), [1, 2, 2, 4, 4, 4, 4, 4]),  # Qwen2.5-1.5B
        (shape(40, 8, 17408, 151936), [1, 2, 2, 4, 4, 4, 4, 8]),  # Qwen3-14B
        (shape(9, 3, 1536, 49152), [1, 1, 3, 3, 3, 3, 3, 3]),  # SmolLM2-135M
    ],
)
def test_tensor_parallel_sizes_on_one_to_eight_gpus(config, sizes):
    assert [vllm.tensor_parallel_size(config, gpus) for gpus in range(1, 9)] == sizes


@given(st.integers(1, 12), st.integers(1, 8), st.integers(1, 16))
def test_every_gpu_gets_whole_heads(key_value_heads, group, gpus):
    size = vllm.tensor_parallel_size(shape(key_value_heads * group, key_value_heads, 0, 64 * 720720), gpus)
    assert size <= gpus and key_value_heads * group % size == 0
    assert key_value_heads % size == 0 or size % key_value_heads == 0


@pytest.mark.parametrize("arm", [tiny_study.TRL_ARM, {"objective": "dpo"}])
def test_trl_trains_the_same_where_it_sees_several_gpus(tmp_path, tiny_model, monkeypatch, arm):
    def losses(folder):
        raw = tiny_study.config(tiny_model, ["selection"]) | {"folders": {"cache": str(tmp_path / "cache")}}
        raw["selection"]["arms"] = {"trl": arm | {"steps": 1, "batch_size": 2}}
        raw["selection"]["suites"]["starter"]["questions"]["train"] = 4
        folder.mkdir()
        with contextlib.chdir(folder):
            plan = studies.plan(raw)
            studies.run_here(plan, record := plan.record("training", "selection", "trl", "seed0"))
            return [(row["loss"], row["grad_norm"]) for row in read_rows([record])]

    def with_three_gpus(args):
        device, args._n_gpu = set_up(args), 3
        return device

    alone, set_up = losses(tmp_path / "one"), TrainingArguments._setup_devices.func
    monkeypatch.setattr(TrainingArguments, "_setup_devices", several := cached_property(with_three_gpus))
    several.__set_name__(TrainingArguments, "_setup_devices")
    assert losses(tmp_path / "three") == alone
