"""The shipped profile on a real SLURM whose jobs have no network."""

import contextlib
import functools
import json
import os
import shutil
import subprocess
import sys
from types import SimpleNamespace

import pyarrow.csv
import pytest
import yaml

import studies
import tiny_study
from cluster_runs import SANDBOX, needs_slurm, slurm_profile, wait_until
from fullgroup.store.records import read_provenance, read_rows
from servers import completion, endpoint_study, serve

pytestmark = [pytest.mark.slow, needs_slurm]

SAVE_EVERY = 2
RECORDS = "results/tiny/records"
TABLES = [f"results/tiny/tables/{name}.csv" for name in ("selection_accuracy", "dining_results")]
VICTIMS = {
    "enumeration": "outcomes/real/tiny/main/starter/train-0",
    "rollouts": "episodes/untrained/tiny/free",
    "selector sweep": "choices/selection/dev/fgpo/seed0",
    "philosopher sweep": "episodes/dev/grpo_paper/seed0",
    "menu selector": "training/selection/fgpo/seed0",
    "TRL selector": "training/selection/grpo/seed0",
    "menu philosopher": "training/dining/full_welfare/seed0",
    "TRL philosopher": "training/dining/grpo_paper/seed0",
}
OUT_OF_TIME = f"{RECORDS}/evidence/starter/expert.parquet"


def study(model):
    config = tiny_study.config(model)
    config["compute"] |= {"save_minutes": SAVE_EVERY, "token_budget": 48}
    config["selection"]["arms"]["grpo"] = tiny_study.TRL_ARM
    free = {"mode": "free", "groups": 1, "group_size": 2, "rounds": 2, "evaluation": {"modes": ["free"]}}
    config["dining"]["arms"]["grpo_paper"] |= free
    config["dining"]["evaluation"]["sweep"] = {"philosophers": [3], "rounds": [2], "episodes": 3}
    return config


@pytest.fixture(scope="module")
def run(tmp_path_factory, tiny_model):
    """One run that suffers everything, and the same study in peace."""
    folder, calm = tmp_path_factory.mktemp("slurm") / "a study", tmp_path_factory.mktemp("calm")
    config = study(tiny_model)
    shutil.copytree(studies.REPO / "workflow", folder / "workflow")
    (folder / "study.yaml").write_text(yaml.safe_dump(config))
    faults = {f"{RECORDS}/{name}.parquet": [["scancel", 1], ["kill", 3]] for name in VICTIMS.values()}
    (folder / "faults.json").write_text(json.dumps(faults | {OUT_OF_TIME: [["time limit", 1]]}))
    command = [SANDBOX, sys.executable, "-m", "snakemake", *TABLES, *slurm_profile(folder)]
    command += ["--configfile", "study.yaml"]
    environment = os.environ | {"PYTHONPATH": f"{studies.REPO}/tests/cluster/faults:{studies.REPO}/src"}
    log = folder / "snakemake.log"
    with (
        log.open("w") as out,
        subprocess.Popen(command, cwd=folder, env=environment, stdout=out, stderr=out) as p,
    ):
        wait_until(lambda: "has been submitted" in log.read_text() or p.poll() is not None)
        edited = study(tiny_model)
        for section in ("selection", "dining"):
            edited[section]["training"] |= {"learning_rate": 0.5, "steps": 1}
        (folder / "edited.yaml").write_text(yaml.safe_dump(edited))
        (folder / "edited.yaml").replace(folder / "study.yaml")
        with contextlib.chdir(calm):
            plan = studies.plan(config)
            studies.run_here(plan, *TABLES)
    assert p.returncode == 0, log.read_text()[-6000:]
    journal = [json.loads(line) for line in (folder / "journal.jsonl").read_text().splitlines()]
    return SimpleNamespace(folder=folder, calm=calm, plan=plan, journal=journal)


def events(run, job, kind):
    return [event for event in run.journal if event["job"] == job and kind in event]


@pytest.mark.parametrize("table", TABLES)
def test_both_studies_end_with_the_tables_of_a_calm_run(run, table):
    rows, calm = (pyarrow.csv.read_csv(folder / table).to_pylist() for folder in (run.folder, run.calm))
    assert len(rows) > 4
    assert rows == [pytest.approx(row, abs=1e-5, nan_ok=True) for row in calm]


@pytest.mark.parametrize("victim", [name for name in VICTIMS.values() if name.startswith("training")])
def test_training_takes_the_same_updates(run, victim):
    rows, calm = (read_rows([folder / RECORDS / f"{victim}.parquet"]) for folder in (run.folder, run.calm))
    assert len(rows) == 4
    assert rows == [pytest.approx(row, abs=1e-5) for row in calm]


@pytest.mark.parametrize("victim", VICTIMS)
def test_scancel_repeats_nothing_and_kill_at_most_one_interval(run, victim):
    job = f"{RECORDS}/{VICTIMS[victim]}.parquet"
    assert [event["fault"] for event in events(run, job, "fault")] == ["scancel", "kill"]
    units = events(run, job, "unit")
    repeated = [
        event["life"]
        for place, event in enumerate(units)
        if any(set(event["unit"]) & set(later["unit"]) for later in units[place + 1 :])
    ]
    assert 0 not in repeated
    assert len(repeated) <= SAVE_EVERY


def test_a_job_is_warned_of_its_time_limit_and_goes_on_in_the_next_allocation(run):
    (fault,) = events(run, OUT_OF_TIME, "fault")
    assert fault["signals"] >= 2  # URG, and then TERM
    done = [key for event in events(run, OUT_OF_TIME, "unit") for key in event["unit"]]
    assert len(done) == len(set(done)) > 1


def test_editing_the_config_changed_no_queued_job(run):
    records = sorted(path.relative_to(run.folder) for path in (run.folder / RECORDS).rglob("*.parquet"))
    assert len(records) > 30
    for record in records:
        assert read_provenance(run.folder / record)["fingerprint"] == run.plan.job(str(record)).fingerprint


def test_only_jobs_that_run_a_model_took_a_gpu(run):
    starts = [event for event in run.journal if "gpus" in event]
    for event in starts:
        has_model = "model" in run.plan.job(event["job"]).runtime
        assert bool(event["gpus"]) == has_model, event
        assert event["slurm"] or not has_model
    assert not events(run, "results/tiny/models/tiny.json", "slurm")[0]["slurm"]


def slurm(*command):
    return subprocess.run(command, check=True, text=True, capture_output=True).stdout.split()


def in_sandbox(test):
    """For a test that itself talks to the cluster: it runs again inside, where the network is private."""

    @functools.wraps(test)
    def moved(**fixtures):
        if "IN_SLURM_SANDBOX" in os.environ:
            return test(**fixtures)
        command = [
            SANDBOX,
            sys.executable,
            "-m",
            "pytest",
            "-q",
            "-m",
            "slow",
            f"{__file__}::{test.__name__}",
        ]
        inside = subprocess.run(command, cwd=studies.REPO, text=True, capture_output=True, check=False)
        assert inside.returncode == 0 and "1 passed" in inside.stdout, inside.stdout + inside.stderr
        return None

    return moved


@in_sandbox
def test_an_endpoints_job_stays_on_the_login_node(tmp_path):
    record = "results/served/records/episodes/untrained/served/free.parquet"
    with serve(lambda _: (200, completion("left"))) as url:
        studies.snakemake(tmp_path, endpoint_study(url), record, *slurm_profile(tmp_path))
    assert len(read_rows([tmp_path / record])) == 3
    assert not slurm("squeue", "-h", "-t", "all")


@in_sandbox
def test_a_two_gpu_job_starts_once_and_survives_its_snakemake_and_preemption(toy, tmp_path, monkeypatch):
    monkeypatch.setenv("PYTHONPATH", f"{studies.REPO}/tests/cluster/faults", prepend=os.pathsep)
    toy.configure(processes=2)
    profile = slurm_profile(toy.folder, max_runtime="1h", gpu_type="fake")
    (other,) = slurm("sbatch", "--parsable", "--hold", "--output=/dev/null", "--wrap=true")
    first = toy.start_and_hold(*profile)
    wait_until(lambda: 2 in toy.noted("step", 1))
    orphan, limit, partition = slurm("squeue", "-h", "-t", "RUNNING", "-o", "%i %l %P")
    assert (limit, partition) == ("1:00:00", "gpu")
    assert "TresPerJob=gres:gpu:fake:2" in slurm("scontrol", "show", "job", orphan)
    assert len([part for part in slurm("scontrol", "show", "step", orphan) if part == "Tasks=1"]) == 2
    first.kill()

    # The sandbox preempts nothing, so from here on Snakemake is told that cancelled jobs were preempted.
    (squeue := tmp_path / "squeue").write_text(
        f'#!/bin/sh\n{shutil.which("squeue")} "$@" | sed s/CANCELLED/PREEMPTED/'
    )
    squeue.chmod(0o755)
    with monkeypatch.context() as patch:
        patch.setenv("PATH", str(tmp_path), prepend=os.pathsep)
        second = toy.start(*profile)
    wait_until(lambda: 3 in toy.noted("step", 1) or second.poll() is not None)
    assert slurm("squeue", "-h", "-t", "all", "-j", orphan, "-o", "%T") == ["CANCELLED"], toy.said
    wait_until(lambda: 3 in toy.noted("step"))
    slurm("scancel", "--state=RUNNING", "--me")
    wait_until(lambda: 3 in toy.noted("saved"))
    wait_until(lambda: 4 in toy.noted("step") and 4 in toy.noted("step", 1))
    toy.release()
    assert second.wait(300) == 0, toy.said
    assert toy.noted("step") == [1, 2, 3, 4]
    assert len(toy.noted("start")) == len(toy.noted("start", 1)) == 3
    assert "waiting for" not in (toy.folder / "results/demo/logs/count/count.log").read_text()
    assert slurm("squeue", "-h", "-o", "%i") == [other]


@in_sandbox
def test_site_keys_reach_sbatch_and_a_placeholder_gpu_stops_the_job(toy):
    site = {"gpu_qos": "normal", "gpu_extra": "'--nice=7'", "gpu_type": "fake"}
    assert toy.run(*slurm_profile(toy.folder, **site), "--retries", "0", "--set-threads", "count=2") == 1
    (job,) = slurm("squeue", "-h", "-t", "all", "-o", "%i")
    assert {"Nice=7", "NumNodes=1", "CPUs/Task=2"} <= set(slurm("scontrol", "show", "job", job))
    assert "count failed" in toy.said and "GPU" in toy.said and not toy.noted("start")


@in_sandbox
def test_a_wrong_partition_or_gpu_type_is_refused_before_the_queue(toy):
    for site, cause in (({"gpu_partition": "gpus"}, "did you mean 'gpu'"), ({"gpu_type": "h100"}, "'h100'")):
        shutil.rmtree(toy.folder / "profiles", ignore_errors=True)
        assert toy.run(*slurm_profile(toy.folder, **site)) == 1
        assert cause in toy.said
    assert not slurm("squeue", "-h", "-t", "all")


@in_sandbox
def test_a_run_ends_although_slurm_forgets_its_job_between_two_looks(toy, tmp_path, monkeypatch):
    """This squeue lists no job that has ended, as after a short MinJobAge."""
    (squeue := tmp_path / "squeue").write_text(
        f'#!/bin/sh\n{shutil.which("squeue")} "$@" | grep -v -e COMPLETED -e COMPLETING\nexit 0'
    )
    squeue.chmod(0o755)
    monkeypatch.setenv("PATH", str(tmp_path), prepend=os.pathsep)
    process = toy.start_and_hold(*slurm_profile(toy.folder, gpus_per_node=0))
    toy.release()
    assert process.wait(120) == 0, toy.said
    assert toy.result() == 4
