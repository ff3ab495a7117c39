"""When SLURM is asked about a study's jobs, and a start on a full disk."""

import subprocess
import sys

import pytest

import studies
from fullgroup import locations
from fullgroup.errors import UserError
from fullgroup.pipeline.session import Session


@pytest.fixture
def session(tmp_path, monkeypatch):
    """Its `squeue` is the script in the file `answer`."""
    monkeypatch.chdir(tmp_path)
    (tmp_path / "squeue").write_text(f"#!/bin/sh\n. {tmp_path}/answer")
    (tmp_path / "squeue").chmod(0o755)
    (tmp_path / "answer").touch()
    monkeypatch.setenv("PATH", str(tmp_path), prepend=":")
    return Session(studies.plan({"dining": {}}))


def test_a_local_run_after_a_finished_one_on_slurm_asks_it_nothing(session, tmp_path):
    with session.run(on_slurm=True):
        pass
    (tmp_path / "answer").write_text("exit 1")
    assert session.used_slurm and session.queued_jobs() == {}
    with session.run(on_slurm=False):
        assert not session.used_slurm


def test_where_jobs_may_be_out_and_slurm_is_away_the_message_gives_a_way_on(session, tmp_path):
    with session.run(on_slurm=True):
        (tmp_path / "answer").write_text("exit 1")
    with pytest.raises(UserError, match="squeue failed") as refusal, session.run(on_slurm=False):
        pass
    (tmp_path / str(refusal.value).rpartition("delete ")[2]).unlink()
    with session.run(on_slurm=False):
        assert session.is_running


def test_a_full_disk_at_the_start_gets_a_message(tmp_path):
    if subprocess.run(["unshare", "--mount", "true"], capture_output=True).returncode:
        pytest.skip("needs the right to mount a file system")
    (tmp_path / "study.yaml").write_text("dining: {}")
    (tmp_path / "full").mkdir()
    script = 'mount -t tmpfs -o size=4k none full && cd full && head -c 4096 /dev/zero > fill && exec "$@"'
    command = [sys.executable, "-m", "snakemake", "-c1", "-s", studies.REPO / "workflow/Snakefile"]
    command = ["unshare", "--mount", "sh", "-c", script, "sh", *command, "--configfile", "../study.yaml"]
    done = subprocess.run(command, cwd=tmp_path, capture_output=True, text=True)
    assert done.returncode and "the disk is full" in done.stderr and "Traceback" not in done.stderr


def test_advice_on_installing_works_outside_a_checkout(tmp_path, monkeypatch):
    assert locations.gpu_install() == f"run `make gpu` in {studies.REPO}"
    monkeypatch.setattr(locations, "SHIPPED", tmp_path)
    assert f"{sys.executable} -m pip install 'vllm==" in locations.gpu_install()
    assert f'"vllm>={locations.VLLM},' in (studies.REPO / "pyproject.toml").read_text()
