"""`fullgroup status`, `clean` and `launch`."""

import contextlib
import os
import shutil
import signal
import subprocess
import sys
from pathlib import Path

import pytest
import yaml

import studies
import tiny_study
from cluster_runs import wait_until
from fullgroup.cli.main import main
from fullgroup.pipeline import attempts
from fullgroup.pipeline.job import Job, NoSettings
from fullgroup.pipeline.session import Session
from fullgroup.store.lock import locked
from fullgroup.store.records import read_rows

FLAGS = ["--configfile", "study.yaml"]


def config(model):
    study = tiny_study.config(model, ["dining"])
    study["dining"]["arms"].pop("grpo_paper")
    study["dining"]["training"]["checkpoint_every"] = 1
    return study | {"seeds": [0, 1]}


@pytest.fixture(scope="module")
def trained(tmp_path_factory, tiny_model):
    with contextlib.chdir(folder := tmp_path_factory.mktemp("trained")):
        Path("study.yaml").write_text(yaml.safe_dump(config(tiny_model)))
        plan = studies.plan(config(tiny_model))
        studies.run_here(plan, plan.record("episodes", "test", "full_welfare", "seed0", "menu"))
        shutil.rmtree("results/tiny/work", ignore_errors=True)
    return folder


@pytest.fixture
def plan(trained, tmp_path, tiny_model, monkeypatch):
    """Seed 0 is finished, and seed 1 has not begun."""
    monkeypatch.chdir(shutil.copytree(trained, tmp_path / "study"))
    return studies.plan(config(tiny_model))


def say(capsys, *arguments, code=0):
    assert main([*arguments, *FLAGS]) == code
    said = capsys.readouterr()
    return " ".join((said.out + said.err).split())


def training(plan, seed):
    return plan.job(plan.record("training", "dining", "full_welfare", f"seed{seed}"))


def test_status_follows_each_arm_and_seed(plan, capsys):
    job, line = training(plan, 1), "full_welfare, seed 1 0 of 4 jobs finished; train_philosopher"
    said = say(capsys, "status")
    assert "full_welfare, seed 0 finished" in said
    assert f"{line} left" in said
    assert said.endswith("Next: snakemake --configfile study.yaml")
    Job(job, NoSettings).workspace.note_saved(40, 200, "step")
    assert f"{line} partly done (step 40 of 200)" in say(capsys, "status")
    with Session(plan).hold(), locked(job.work_folder):
        said = say(capsys, "status")
    assert f"{line} running (step 40 of 200)" in said
    assert "To stop it: fullgroup launch --stop --configfile study.yaml" in said
    attempts.note_failure(job, "the loss is nan")
    assert f"{job.name} failed: the loss is nan" in say(capsys, "status")


def test_status_does_not_call_an_older_configs_result_finished(plan, capsys, tiny_model):
    edited = config(tiny_model)
    edited["dining"]["training"]["learning_rate"] = 0.5
    Path("study.yaml").write_text(yaml.safe_dump(edited))
    assert "full_welfare, seed 0 0 of 4 jobs finished" in say(capsys, "status")


def test_clean_lists_first_and_keeps_what_is_needed(plan, capsys):
    unfinished, adapters = training(plan, 1), Path(training(plan, 0).outputs["weights"])
    Job(unfinished, NoSettings).workspace.note_saved(1, 4, "step")
    (old := unfinished.work_folder.with_name("train_philosopher-" + "0" * 24)).mkdir()
    (notes := unfinished.work_folder.with_name("my-notes")).mkdir()
    (half := Path(plan.root, "records/.a.parquet.1234.partial")).touch()
    rows = read_rows([plan.record("checkpoints", "full_welfare", "seed0")])
    kept = {f"step-{row['step']}" for row in rows if row["selected"] or row["final"] or row["peak"]}
    assert len(kept) < len(rows)

    before = set(Path(plan.root).rglob("*"))
    assert str(old) in say(capsys, "clean")
    with Session(plan).hold():
        assert "already running" in say(capsys, "clean", "--yes", code=1)
    assert set(Path(plan.root).rglob("*")) == before | {Session(plan).folder}

    say(capsys, "clean", "--yes")
    assert {path.name for path in adapters.glob("step-*")} == kept
    assert [path.exists() for path in (old, half, notes, unfinished.work_folder)] == [
        False,
        False,
        True,
        True,
    ]
    assert "full_welfare, seed 0 finished" in say(capsys, "status")
    assert say(capsys, "clean") == "Nothing to delete."


def test_clean_keeps_the_checkpoints_of_a_run_that_is_still_to_be_swept(plan, capsys):
    Path(plan.record("episodes", "dev", "full_welfare", "seed0")).unlink()
    assert say(capsys, "clean") == "Nothing to delete."


SLOW_REWARD = """
import pathlib, time

def reward(*_):
    pathlib.Path("started").touch()
    while True:
        time.sleep(0.05)
"""


@pytest.mark.slow
def test_a_launched_run_survives_a_hang_up_and_stops_when_told(tmp_path, capsys, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr("fullgroup.pipeline.session.SECONDS_TO_SAVE", 3)  # this job never looks at its clock
    Path("slow.py").write_text(SLOW_REWARD)
    study = {"dining": {"reward": {"custom": {"slow": "slow:reward"}}}}
    Path("study.yaml").write_text(yaml.safe_dump(study))
    rest = ["--", "results/demo/records/audit/slow.parquet", "-c1", "-s", studies.REPO / "workflow/Snakefile"]
    fullgroup = Path(sys.executable).with_name("fullgroup")
    terminal = subprocess.Popen(
        ["bash", "-c", '"$@" && touch launched && sleep 600', "-", fullgroup, "launch", *FLAGS, *rest],
        start_new_session=True,
        preexec_fn=lambda: signal.signal(signal.SIGHUP, signal.SIG_DFL),  # the tests may run under nohup
    )
    try:
        wait_until(lambda: terminal.poll() or (Path("launched").exists() and Path("started").exists()))
        assert terminal.poll() is None
        os.killpg(terminal.pid, signal.SIGHUP)
        terminal.wait(60)
        assert "1 running" in say(capsys, "status")
        assert "already running" in say(capsys, "launch", code=1)
    finally:
        terminal.kill()
        stopped = say(capsys, "launch", "--stop")
    assert "Nothing of results/demo is running" in stopped
    assert "running" not in say(capsys, "status")
    assert not list(Path(".snakemake").glob("locks/*"))


@pytest.mark.slow
def test_a_launch_that_cannot_start_says_why(plan, capsys):
    assert "no-such-profile" in say(capsys, "launch", "--profile", "no-such-profile", code=1)
