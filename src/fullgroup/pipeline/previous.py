"""Spares a job whose inputs came out the same.

Snakemake runs everything below a job that it runs, and removes each job's outputs first. So for the length
of a run, outputs have hard links under `<study>/.previous`, from where a job with nothing new to do takes
them back.
"""

import os
import shutil
from collections.abc import Iterable
from contextlib import suppress
from pathlib import Path

from fullgroup.pipeline.planned import PlannedJob
from fullgroup.pipeline.provenance import Provenance
from fullgroup.store.atomic import atomic
from fullgroup.store.fingerprint import digest

FOLDER = ".previous"


def _place(job: PlannedJob, output: str) -> Path:
    return Path(job.root, FOLDER, digest(output))


def keep(job: PlannedJob) -> None:
    """On a file system without hard links nothing is kept, and the job does its work again."""
    forget(job)
    with suppress(OSError):
        for output in job.outputs.values():
            _link(Path(output), _place(job, output))


def forget(job: PlannedJob) -> None:
    for output in job.outputs.values():
        _remove(_place(job, output))


def forget_all(root: str, but: Iterable[PlannedJob]) -> None:
    """A run has ended. What Snakemake removed for these jobs, and they have not made again, stays kept."""
    if kept := set(Path(root, FOLDER).glob("*")):
        waiting = (job for job in but if not all(Path(path).exists() for path in job.outputs.values()))
        for path in kept - {_place(job, output) for job in waiting for output in job.outputs.values()}:
            _remove(path)
    with suppress(OSError):
        Path(root, FOLDER).rmdir()


def take_back(job: PlannedJob) -> bool:
    """Whether the outputs that were kept are current, and so are in place again."""
    if not all(_place(job, output).exists() for output in job.outputs.values()):
        return False
    for output in job.outputs.values():
        _link(_place(job, output), Path(output))
    if Provenance(job.root).is_finished(job):
        return True
    for output in job.outputs.values():
        _remove(Path(output))
    return False


def _link(source: Path, target: Path) -> None:
    _remove(target)
    if source.is_dir():
        with atomic(target) as temporary:
            shutil.copytree(source, temporary, copy_function=os.link)
    else:
        target.parent.mkdir(parents=True, exist_ok=True)
        os.link(source, target)


def _remove(path: Path) -> None:
    if path.is_dir():
        shutil.rmtree(path, ignore_errors=True)
    else:
        path.unlink(missing_ok=True)
