"""The toy study, waiting on conditions, and the private SLURM cluster."""

import os
import shutil
import subprocess
import sys
import time
from pathlib import Path

import pytest
import yaml

from fullgroup.store.records import read_rows
from studies import REPO, SHARED

SANDBOX = SHARED / "tools/slurm-sandbox"
needs_slurm = pytest.mark.skipif(
    not (SANDBOX.exists() and shutil.which("slurmctld") and os.getuid() == 0),
    reason="needs SLURM, root, and ../shared/tools/slurm-sandbox",
)


def wait_until(condition, seconds=300):
    deadline = time.monotonic() + seconds
    while not (result := condition()):
        assert time.monotonic() < deadline, "the condition never held"
        time.sleep(0.05)
    return result


def slurm_profile(folder, **site):
    """The shipped profile, with the sandbox's partitions filled in as a user would, and quick polling."""
    profile = yaml.safe_load((REPO / "profiles/slurm/config.yaml").read_text())
    profile["default-resources"] |= {"slurm_partition": "cpu", "gpu_partition": "gpu"} | site
    profile |= {"slurm-init-seconds-before-status-checks": 1, "seconds-between-status-checks": 1}
    (folder / "profiles/slurm").mkdir(parents=True)
    (folder / "profiles/slurm/config.yaml").write_text(yaml.safe_dump(profile))
    return ["--profile", "profiles/slurm"]


class Toy:
    def __init__(self, folder):
        self.folder = shutil.copytree(REPO / "tests/cluster/toy", folder)
        self.record = folder / "results/demo/records/training/count.parquet"
        self.started = []
        self.configure()

    def configure(self, total=4, processes=1):
        config = {"dining": {}, "seeds": [total], "compute": {"processes": processes, "threads": 1}}
        (self.folder / "study.yaml").write_text(yaml.safe_dump(config))

    def start(self, *flags):
        with (self.folder / f"snakemake-{len(self.started)}.log").open("w") as log:
            command = [sys.executable, "-m", "snakemake", "--cores", "2", *flags]
            process = subprocess.Popen(
                command, cwd=self.folder, stdout=log, stderr=log, start_new_session=True
            )
        self.started.append(process)
        return process

    def run(self, *flags):
        return self.start(*flags).wait(300)

    @property
    def said(self):
        return Path(self.folder, f"snakemake-{len(self.started) - 1}.log").read_text()

    def noted(self, what, rank=0):
        journal = self.folder / "journal"
        lines = [line.split() for line in journal.read_text().splitlines()] if journal.exists() else []
        return [int(line[2]) for line in lines if line[:2] == [what, str(rank)]]

    def start_and_hold(self, *flags):
        """Returns when the job waits at its second step."""
        (self.folder / "wait").touch()
        process = self.start(*flags)
        wait_until(lambda: 2 in self.noted("step") or process.poll() is not None)
        assert process.poll() is None, self.said
        return process

    def release(self):
        (self.folder / "wait").unlink(missing_ok=True)

    def result(self):
        return read_rows([self.record])[0]["step"]

    def close(self):
        self.release()
        for process in self.started:
            process.kill()
            process.wait()
