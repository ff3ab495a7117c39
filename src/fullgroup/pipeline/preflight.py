"""Runs a small copy of a real job, apart from the study's records and cache, and reports what it took."""

import logging
import os
import sys
import time
from dataclasses import replace
from pathlib import Path

from fullgroup.pipeline.job import load_script
from fullgroup.pipeline.planned import PlannedJob
from fullgroup.store.atomic import write_text

log = logging.getLogger(__name__)


def run_trial(job: PlannedJob) -> None:
    trial = job.settings["trial"]
    scratch = job.work / "trial"
    folders = job.runtime["folders"] | {"work": str(scratch), "cache": str(scratch / "cache")}
    copy = replace(
        job,
        root=f"{job.root}/preflight",
        outputs={kind: str(scratch / f"{kind}.parquet") for kind in trial["kinds"]},
        runtime=job.runtime | {"folders": folders},
    )
    if "arm" in job.settings:
        copy.outputs["weights"] = f"{copy.root}/checkpoints/{job.settings['name']}/seed{job.settings['seed']}"
    start = time.monotonic()
    trial = job.parts["trial"]
    (load_script(trial) if trial.endswith(".py") else job.part("trial"))(copy)
    if os.environ.get("RANK", "0") == "0":
        report = f"passed in {time.monotonic() - start:.0f} s, {_device()}"
        log.info("%s", report)
        write_text(Path(job.name), f"{report}\n")


def _device() -> str:
    torch = sys.modules.get("torch")
    if torch is None or not torch.cuda.is_available():
        return "without a GPU"
    peak, gpu = torch.cuda.max_memory_reserved(), torch.cuda.get_device_properties(0)
    return f"with {peak / 1e9:.0f} of {gpu.total_memory / 1e9:.0f} GB on {gpu.name}"
