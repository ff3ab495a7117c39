"""Runs a small copy of a model's job, apart from the study's records and cache, and reports what it took."""

import logging
import os
import sys
import time
from dataclasses import replace
from pathlib import Path

from fullgroup.pipeline.job import Job, load_script
from fullgroup.pipeline.specs.preflight import TrialSettings
from fullgroup.store.atomic import write_text


def main(job: Job[TrialSettings]) -> None:
    trial, planned, scratch = job.settings, job.planned, job.workspace.state
    outputs = {kind: str(scratch / f"{kind}.parquet") for kind in trial.records}
    folders = job.runtime["folders"] | {"work": str(scratch), "cache": str(scratch / "cache")}
    small_copy = replace(
        planned,
        settings=trial.settings,
        outputs=outputs | ({"weights": trial.weights} if trial.weights else {}),
        runtime=job.runtime | {"folders": folders},
    )
    start = time.monotonic()
    load_script(str(Path(planned.script).with_stem(trial.script)))(small_copy)
    if os.environ.get("RANK", "0") == "0":
        report = f"passed in {time.monotonic() - start:.0f} s, {device_used()}"
        logging.getLogger("fullgroup").info("%s", report)
        write_text(job.outputs["preflight"], f"{report}\n")


def device_used() -> str:
    torch = sys.modules.get("torch")
    if torch is None or not torch.cuda.is_available():
        return "without a GPU"
    peak, gpu = torch.cuda.max_memory_reserved(), torch.cuda.get_device_properties(0)
    return f"with {peak / 1e9:.0f} of {gpu.total_memory / 1e9:.0f} GB on {gpu.name}"
