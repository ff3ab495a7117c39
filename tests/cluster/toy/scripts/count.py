"""A study whose one job counts, and starts in a moment. Files in its folder tell it to wait, fail or die."""

import os
import signal
import time
from pathlib import Path

from pydantic import BaseModel

from fullgroup.errors import UserError
from fullgroup.pipeline.job import Job
from fullgroup.store.atomic import write_text


def note(line):
    with Path("journal").open("a") as journal:
        journal.write(f"{line}\n")


class Settings(BaseModel):
    total: int


def main(job: Job[Settings]):
    rank, total, saved = os.environ.get("RANK", "0"), job.settings.total, job.workspace.state / "step"
    clock = job.workspace.clock

    def save(step):
        if rank == "0":
            write_text(saved, str(step))
            job.workspace.note_saved(step, total, "step")
        clock.saved()

    first = int(saved.read_text()) + 1 if saved.exists() else 1
    note(f"start {rank} {os.getpid()}")
    note(f"threads {rank} {os.environ['OMP_NUM_THREADS']}")
    if Path("fail").exists():
        raise UserError("the toy was told to fail")
    for step in range(first, total + 1):
        if Path("die").exists() and step == first + int(Path("die").read_text()):
            save(step - 1)
            os.kill(os.getpid(), signal.SIGKILL)
        note(f"step {rank} {step}")
        while step >= 2 and Path("wait").exists():
            if clock.due():
                note(f"saved {rank} {step}")
                save(step)
            time.sleep(0.05)
    if rank == "0":
        job.write("training", [{"arm": "toy", "seed": 0, "step": total}])
