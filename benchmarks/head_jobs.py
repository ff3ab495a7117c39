"""The public tasks with a head, and a study's jobs run one by one, each with its CPU time and peak memory."""

import argparse
import os
import subprocess
import sys
from collections import defaultdict
from pathlib import Path
from typing import Any, NamedTuple

import yaml

from fullgroup.config.load import validate
from fullgroup.locations import SHIPPED
from fullgroup.pipeline.build import build_plan
from fullgroup.pipeline.frozen import freeze
from fullgroup.pipeline.planned import PlannedJob
from fullgroup.pipeline.provenance import Provenance

ENCODER = "sentence-transformers/all-MiniLM-L6-v2"


class Spent(NamedTuple):
    seconds: float = 0
    gigabytes: float = 0


def parser(description: str | None) -> argparse.ArgumentParser:
    found = argparse.ArgumentParser(description=description)
    found.add_argument(
        "--folders", type=yaml.safe_load, default={}, help="the config's, as in '{mirror: DIR}'"
    )
    return found


def public_task(name: str) -> dict[str, Any]:
    """As in config/tasks.yaml, with whole splits and no arms."""
    task = yaml.safe_load((SHIPPED / "config/tasks.yaml").read_text())["tasks"][name]
    return {key: task[key] for key in task.keys() - {"most_prompts", "training", "arms", "comparisons"}}


def run_study(
    name: str, task: dict[str, Any], folders: dict[str, str], *rules: str, encoder: str = ENCODER, **arm: Any
) -> dict[str, Spent]:
    task = task | {"arms": {"head": {"model": "encoder", "policy": "head"} | arm}}
    config = {"study": name, "models": {"encoder": {"source": encoder}}, "tasks": {name: task}}
    return run_jobs(config | {"folders": folders}, *rules)


def run_job(frozen: Path, job: PlannedJob) -> Spent:
    command = [sys.executable, "-m", "fullgroup.pipeline.run", str(frozen), job.name]
    _, status, used = os.wait4(subprocess.Popen(command, env=os.environ | {"OMP_NUM_THREADS": "1"}).pid, 0)
    if status:
        sys.exit(f"{job.rule} failed")
    return Spent(used.ru_utime + used.ru_stime, used.ru_maxrss * 1024e-9)


def run_jobs(config: dict[str, Any], *rules: str) -> dict[str, Spent]:
    """By rule, what the unfinished jobs behind these rules spend on one thread, their imports included."""
    plan, spent = build_plan(validate(config)), defaultdict(Spent)
    frozen = freeze(plan)
    wanted = [job.name for job in plan.jobs.values() if {job.rule, Path(job.name).stem} & set(rules)]
    for job in (job for job in plan.behind(wanted) if not Provenance(plan.root).is_finished(job)):
        (seconds, gigabytes), own = spent[job.rule], run_job(frozen, job)
        spent[job.rule] = Spent(seconds + own.seconds, max(gigabytes, own.gigabytes))
    for rule, (seconds, gigabytes) in spent.items():
        print(f"{config['study']}, {rule}: {seconds:.1f} CPU seconds, {gigabytes:.2f} GB", flush=True)
    return spent
