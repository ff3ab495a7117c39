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
from fullgroup.pipeline.provenance import Provenance

ENCODER = "sentence-transformers/all-MiniLM-L6-v2"
_BANKING = "https://raw.githubusercontent.com/PolyAI-LDN/task-specific-datasets/57ec275d8078af65b7731c2a98be812d844a6d6b/banking_data"
_BANKING_SUMS = {
    "train": "b06e26ac675513959a63135f11b94ea7786ed02da65db93a5650d8838cbc664b",
    "test": "d12d6e3bc4c3103966ae786dc435913c0c563dfa328f5a3646d0e62cfeeb474d",
}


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
    """As in config/tasks.yaml, with whole splits and no arms. BANKING77 has no dev split, so one is drawn."""
    if name == "banking77":
        files = [
            {"url": f"{_BANKING}/{s}.csv", "sha256": own, "split": s} for s, own in _BANKING_SUMS.items()
        ]
        return {"source": files, "columns": {"prompt": "text", "label": "category"}, "trim": True}
    task = yaml.safe_load((SHIPPED / "config/tasks.yaml").read_text())["tasks"][name]
    return {key: task[key] for key in task.keys() - {"most_prompts", "training", "arms", "comparisons"}}


def run_study(
    name: str, task: dict[str, Any], folders: dict[str, str], *rules: str, encoder: str = ENCODER, **arm: Any
) -> dict[str, Spent]:
    task = task | {"arms": {"head": {"model": "encoder", "policy": "head"} | arm}}
    config = {"study": name, "models": {"encoder": {"source": encoder}}, "tasks": {name: task}}
    return run_jobs(config | {"folders": folders}, *rules)


def run_jobs(config: dict[str, Any], *rules: str) -> dict[str, Spent]:
    """By rule, what the unfinished jobs behind these rules spend on one thread, their imports included."""
    plan, spent = build_plan(validate(config)), defaultdict(Spent)
    frozen = freeze(plan)
    wanted = [job.name for job in plan.jobs.values() if {job.rule, Path(job.name).stem} & set(rules)]
    for job in (job for job in plan.behind(wanted) if not Provenance(plan.root).is_finished(job)):
        command = [sys.executable, "-m", "fullgroup.pipeline.run", frozen, job.name]
        _, status, used = os.wait4(
            subprocess.Popen(command, env=os.environ | {"OMP_NUM_THREADS": "1"}).pid, 0
        )
        if status:
            sys.exit(f"{job.rule} failed")
        seconds, gigabytes = spent[job.rule]
        spent[job.rule] = Spent(
            seconds + used.ru_utime + used.ru_stime, max(gigabytes, used.ru_maxrss * 1024e-9)
        )
    for rule, (seconds, gigabytes) in spent.items():
        print(f"{config['study']}, {rule}: {seconds:.1f} CPU seconds, {gigabytes:.2f} GB", flush=True)
    return spent
