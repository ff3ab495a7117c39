"""`make gpu-check` as a cluster user meets it."""

import json
import os
import subprocess
import sys
from importlib import metadata

import pytest
import torch
from packaging.requirements import Requirement
from packaging.utils import canonicalize_name

from fullgroup.gpu_check import __main__ as command
from fullgroup.gpu_check import agreement, cost
from fullgroup.gpu_check.report import Measurement
from studies import REPO


def needed_by(*names):
    found, left = set(), list(names)
    while left:
        if (name := canonicalize_name(left.pop())) not in found:
            found.add(name)
            wanted = map(Requirement, metadata.requires(name) or ())
            left += [each.name for each in wanted if not each.marker or each.marker.evaluate({"extra": ""})]
    return found


@pytest.mark.slow
def test_the_cpu_form_passes_with_only_torch_transformers_and_accelerate(tmp_path):
    there = needed_by("torch", "transformers", "accelerate") - {"pydantic"}
    owners = metadata.packages_distributions().items()
    absent = {name for name, each in owners if not there & set(map(canonicalize_name, each))} - {"fullgroup"}
    assert {"peft", "trl", "datasets", "pydantic", "snakemake", "duckdb", "pyarrow"} <= absent
    hiding = f"import sys; sys.modules.update(dict.fromkeys({absent} - sys.stdlib_module_names))"
    (tmp_path / "sitecustomize.py").write_text(hiding)
    done = subprocess.run(
        ["make", "gpu-check", f"PYTHON={sys.executable}", f"ARGS=--output {tmp_path}/report.json"],
        cwd=REPO,
        env=os.environ | {"PYTHONPATH": str(tmp_path), "CUDA_VISIBLE_DEVICES": "", "HF_HUB_OFFLINE": "1"},
        capture_output=True,
        text=True,
    )
    assert done.returncode == 0, done.stdout + done.stderr
    assert "No GPU" in done.stdout and "skipped peft: needs the package peft" in done.stdout
    report = json.loads((tmp_path / "report.json").read_text())
    assert (report["passed"], report["card"], report["shapes"]) == (True, None, "tiny")
    assert [check["status"] for check in report["checks"]] == ["passed"] * 9 + ["skipped"]


@pytest.fixture
def run(tmp_path, monkeypatch):
    monkeypatch.setattr(os, "environ", {"PATH": str(tmp_path)})

    def run(*checks):
        code = command.main(["--output", str(tmp_path / "report.json"), "--only", *checks])
        return code, json.loads((tmp_path / "report.json").read_text())

    return run


def test_a_failure_is_written_down_and_the_other_checks_go_on(run, monkeypatch):
    monkeypatch.setattr(agreement, "scores", lambda machine: [Measurement("error", float("nan"))])
    monkeypatch.setattr(cost, "memory_7b", lambda machine: torch.empty(2**60))
    monkeypatch.setattr(cost, "speed", lambda machine: [Measurement("ratio", 1, most=2)])
    code, report = run("scores", "memory_7b", "speed")
    assert (code, report["passed"]) == (1, False)
    assert [check["status"] for check in report["checks"]] == ["failed", "failed", "passed"]


@pytest.mark.skipif(torch.cuda.is_available(), reason="needs a machine without a GPU")
def test_a_gpu_that_was_given_and_does_not_work_is_no_cpu_form(run):
    os.environ["CUDA_VISIBLE_DEVICES"] = "0"
    code, report = run("scores")
    assert code == 1
    assert "a GPU that it cannot use" in report["checks"][0]["reason"]


def test_a_card_is_named_and_a_shape_that_it_cannot_hold_is_skipped(run, monkeypatch):
    properties = type("Properties", (), {"total_memory": 24e9})
    monkeypatch.setattr(torch.cuda, "is_available", lambda: True)
    monkeypatch.setattr(torch.cuda, "get_device_name", lambda: "The card")
    monkeypatch.setattr(torch.cuda, "get_device_properties", lambda device: properties)
    code, report = run("memory_14b")
    assert (code, report["card"], report["shapes"]) == (1, "The card", "real")
    assert report["checks"][0]["reason"] == "this shape needs 36 GB, and the card has 24"
