"""One job's process."""

import json
import os
import subprocess
import sys
from pathlib import Path

import pytest

from fullgroup.pipeline import attempts
from fullgroup.pipeline.frozen import freeze
from fullgroup.pipeline.job import Job, NoSettings
from fullgroup.pipeline.plan import Spec
from fullgroup.pipeline.planned import DATA, DOWNLOAD
from model_jobs import model_plan

SCRIPT = """
import json, os, pathlib, signal
from fullgroup.pipeline.job import Job, NoSettings

def show(job):
    job.outputs["out"].write_text(json.dumps(dict(os.environ)))

def fill_disk(job):
    (job.workspace.state / "saved").write_text("earlier work")
    pathlib.Path("/dev/full").write_text("more")

def bug(job):
    {}["oops"]

def stopped_early(job):
    os.kill(os.getpid(), signal.SIGTERM)
    show(job)

def main(job: Job[NoSettings]):
    %s(job)
"""


@pytest.fixture
def run(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)

    def start(function, rule="work", edit="", work=DATA):
        (script := tmp_path / f"{rule}.py").write_text(SCRIPT % function)
        plan = model_plan(tmp_path, {"source": "unused"})
        job = plan.add(rule, script, {"out": f"{rule}.json"}, Spec(NoSettings()), work=work)
        script.write_text(SCRIPT % function + edit)
        environment = {k: v for k, v in os.environ.items() if "CACHE" not in k and "OFFLINE" not in k}
        command = [sys.executable, "-m", "fullgroup.pipeline.run", freeze(plan), job.name]
        done = subprocess.run(
            command, env=environment | {"TMPDIR": str(tmp_path)}, capture_output=True, text=True
        )
        return job, done.returncode, (done.stderr.splitlines() or [""])[-1]

    return start


def test_only_downloads_may_use_the_hub_and_compile_caches_are_node_local(run, tmp_path):
    jobs = run("show")[0], run("show", "download", work=DOWNLOAD)[0]
    work, download = (json.loads(Path(job.name).read_text()) for job in jobs)
    assert (work["HF_HUB_OFFLINE"], download.get("HF_HUB_OFFLINE")) == ("1", None)
    assert Path(work["TRITON_CACHE_DIR"]).is_relative_to(tmp_path)


@pytest.mark.skipif(not Path("/dev/full").exists(), reason="needs /dev/full")
def test_a_full_disk_is_explained_and_saved_work_stays(run):
    job, code, last = run("fill_disk")
    assert code == 1
    assert "the disk is full" in last
    assert (Job(job, NoSettings).workspace.state / "saved").read_text() == "earlier work"


def test_a_bug_ends_the_log_and_is_noted(run):
    job, code, last = run("bug")
    assert (code, last, attempts.failure(job)) == (1, "KeyError: 'oops'", "KeyError: 'oops'")


def test_a_job_with_nothing_to_save_stops_at_once_and_has_not_failed(run):
    job, code, _ = run("stopped_early")
    assert (code, Path(job.name).exists(), attempts.failure(job)) == (143, False, None)


def test_a_job_refuses_code_that_changed_while_it_was_queued(run):
    assert run("show", "commented", edit="# a remark\n")[1] == 0
    _, code, last = run("show", edit="x = 1\n")
    assert code == 1
    assert "changed after the run was planned" in last
