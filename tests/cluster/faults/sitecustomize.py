"""Journals each real job's units of work, and does to chosen jobs what a cluster does.

A unit is an update, or the answers computed between two looks at the save clock. The clock moves one minute a
unit, so what is saved when does not depend on this machine's speed.
"""

import io
import json
import os
import signal
import subprocess
import sys
import time
from pathlib import Path
from types import SimpleNamespace


def shorten_time_limit(job):
    """SLURM looks every 30 seconds. A limit set at submission could warn a job that is still importing."""
    elapsed = subprocess.check_output(["squeue", "-h", "-j", job, "-o", "%M"], text=True)
    minutes, seconds = map(int, elapsed.split(":"))
    limit = minutes + 1 + (seconds > 20)
    subprocess.run(["scontrol", "update", f"JobId={job}", f"TimeLimit={limit}"], check=True)


def watch(output):
    from fullgroup.store import interrupts
    from fullgroup.store.cache import AnswerCache

    clock, fresh, units = interrupts.SaveClock, [], []
    due, store = clock.due, AnswerCache.__setitem__

    def note(**event):
        with Path("journal.jsonl").open("a") as journal:
            journal.write(json.dumps({"job": output, "life": life, **event}) + "\n")

    def strike():
        if fault == "kill":
            note(fault=fault)
            os.kill(os.getpid(), signal.SIGKILL)
        if fault == "scancel":
            subprocess.run(["scancel", os.environ["SLURM_JOB_ID"]], check=False)
        if fault == "time limit":
            shorten_time_limit(os.environ["SLURM_JOB_ID"])
        while not clock.told_to_stop():
            time.sleep(0.05)
        note(fault=fault, signals=clock._signals)

    def remember(cache, key, value):
        fresh.append(f"{cache._folder.name}/{key}")
        store(cache, key, value)

    def look(self):
        caller = sys._getframe(1)
        if caller.f_code.co_name == "on_step_end":
            fresh.append(f"step {caller.f_locals['state'].global_step}")
        if fresh:
            units.append(fresh.copy())
            fresh.clear()
            note(unit=units[-1])
            if len(units) == after:
                strike()
        return due(self)

    journal = Path("journal.jsonl").read_text().splitlines() if Path("journal.jsonl").exists() else []
    life = sum(event["job"] == output and "fault" in event for event in map(json.loads, journal))
    faults = json.loads(Path("faults.json").read_text()).get(output, [])
    fault, after = faults[life] if life < len(faults) else (None, None)
    note(gpus=os.environ.get("CUDA_VISIBLE_DEVICES"), slurm="SLURM_JOB_ID" in os.environ)
    clock.due, AnswerCache.__setitem__ = look, remember
    interrupts.time = SimpleNamespace(monotonic=lambda: 60.0 * len(units))


if sys.orig_argv[1:3] == ["-m", "fullgroup.pipeline.run"]:
    if Path("faults.json").exists():
        sys.stdin = io.StringIO(sys.stdin.read())
        watch(json.loads(sys.stdin.getvalue().splitlines()[1])["job"])
    os.environ["CUDA_VISIBLE_DEVICES"] = ""  # the sandbox's GPUs are placeholders, on which a job would stop
