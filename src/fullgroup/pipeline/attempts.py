"""What a job's work folder says of its tries so far: how far they came, and why the last one failed."""

import json
import shutil
from pathlib import Path

from fullgroup.pipeline.planned import PlannedJob
from fullgroup.store.atomic import write_text
from fullgroup.store.lock import is_locked

# A job gives up after its first try and this many more in a row that get no further.
PATIENCE = 3
PROGRESS, _TRIES, _FAILURE = "progress.json", "tries.json", "failure.txt"


def progress(job: PlannedJob) -> str | None:
    """Such as `step 40 of 200`."""
    try:
        note = json.loads((job.work_folder / PROGRESS).read_text())
    except (OSError, ValueError):
        return None
    return f"{note['unit'].removesuffix('s')} {note['done']:,} of {note['total']:,}"


def note_try(job: PlannedJob) -> None:
    """Snakemake's `retries` can be generous, since a job that is cut off at one point each time fails."""
    path, point = job.work_folder / _TRIES, progress(job)
    tries = [*(json.loads(path.read_text()) if path.exists() else []), point]
    write_text(path, json.dumps(tries))
    if tries.count(point) > PATIENCE + 1:
        note_failure(
            job,
            f"it was cut off {PATIENCE + 1} times in a row without getting further; give it more memory or "
            "time, or lower compute.save_minutes",
        )


def note_failure(job: PlannedJob, cause: str) -> None:
    """The first cause stands: after one worker fails, the others fail for want of it."""
    if failure(job) is None:
        write_text(job.work_folder / _FAILURE, cause)


def failure(job: PlannedJob) -> str | None:
    """Why the job failed, if by an error of its own. A job that was killed leaves no note."""
    try:
        return (job.work_folder / _FAILURE).read_text()
    except OSError:
        return None


def forget_failure(job: PlannedJob) -> None:
    (job.work_folder / _FAILURE).unlink(missing_ok=True)


def start_afresh(job: PlannedJob) -> None:
    """A new run tries again, from the job's last save."""
    forget_failure(job)
    (job.work_folder / _TRIES).unlink(missing_ok=True)


def discard_work(job: PlannedJob) -> None:
    if not is_locked(job.work_folder):
        shutil.rmtree(job.work_folder, ignore_errors=True)


def partial_note(benchmark: str) -> Path:
    """It exists where a benchmark file times only a part of the job's work: the rest was done before."""
    return Path(f"{benchmark}.incomplete")
