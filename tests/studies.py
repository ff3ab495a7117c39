"""Runs studies in a scratch folder: through the real Snakemake, or job by job in this process."""

import os
import subprocess
import sys
from pathlib import Path

import pytest
import yaml

from fullgroup.config.load import validate
from fullgroup.pipeline.build import build_plan
from fullgroup.pipeline.job import load_script
from fullgroup.pipeline.provenance import Provenance

REPO = Path(__file__).resolve().parents[1]
SHARED = REPO.parent / "shared"
needs_shared = pytest.mark.skipif(not SHARED.is_dir(), reason="needs the real data in ../shared")


def snakemake(folder, config, *arguments, check=True, env=None, snakefile=REPO / "workflow/Snakefile"):
    """Targets go first in `arguments`. Returns the finished process, with all output in `stdout`."""
    Path(folder, "study.yaml").write_text(yaml.safe_dump(config, sort_keys=False))
    command = [sys.executable, "-m", "snakemake", *arguments]
    command += ["--snakefile", snakefile, "--cores", "2", "--configfile", "study.yaml"]
    done = subprocess.run(
        command, cwd=folder, env=os.environ | (env or {}), text=True, stdout=-1, stderr=subprocess.STDOUT
    )
    assert not check or done.returncode == 0, done.stdout[-6000:]
    return done


def plan(config):
    return build_plan(validate(config))


def run_here(planned, *targets):
    """Runs the missing jobs behind `targets` in this process, which spares each its imports."""
    for target in targets or planned.targets:
        if target in planned.makers and not Path(target).exists():
            job = planned.job(target)
            for path in [*job.after, *(path for paths in job.inputs.values() for path in paths)]:
                run_here(planned, path)
            load_script(job.script)(job)
            Provenance(job.root).certify(job)
