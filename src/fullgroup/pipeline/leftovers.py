"""Files of a study that nothing needs."""

import shutil
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path

from fullgroup.pipeline.plan import Plan
from fullgroup.pipeline.provenance import strike_off
from fullgroup.pipeline.session import Session
from fullgroup.pipeline.status import due_jobs, started_jobs
from fullgroup.store.lock import is_locked
from fullgroup.store.records import read_rows


@dataclass(frozen=True)
class Leftover:
    path: Path
    reason: str

    @property
    def size(self) -> int:
        return size_of(self.path)

    def delete(self) -> None:
        if self.path.is_dir():
            strike_off(self.path)
            shutil.rmtree(self.path)
        else:
            self.path.unlink(missing_ok=True)


def size_of(path: Path) -> int:
    files = path.rglob("*") if path.is_dir() else [path]
    return sum(file.stat().st_size for file in files if file.is_file())


def find_leftovers(plan: Plan) -> list[Leftover]:
    # With what is missing although nothing asks for it now, since something may.
    wanted = [job.name for job in [*plan.behind(plan.targets), *started_jobs(plan)]]
    unfinished = [plan.jobs[name] for name in due_jobs(plan, wanted)]
    needed = {job.work_folder for job in unfinished}
    folders = Session(plan).work_folders()
    found = [
        Leftover(folder, "work that no job of this config goes on from")
        for folder in folders
        if folder not in needed and not is_locked(folder)
    ]
    if not any(map(is_locked, folders)):
        found += [Leftover(path, "no longer among the results") for path in Path(plan.root).glob("outdated")]
        halves = sorted(Path(plan.root).rglob(".*.partial"))
        found += [Leftover(path, "half written") for path in halves if set(folders).isdisjoint(path.parents)]
    reading = (job for job in unfinished if "adapter" not in job.outputs)  # that is the selected one
    return found + list(_unselected(plan, {(job.tags.get("arm"), job.tags.get("seed")) for job in reading}))


def _unselected(plan: Plan, busy: set[tuple[object, object]]) -> Iterator[Leftover]:
    """Only of runs that are finished. Arms that the config no longer has are left alone."""
    for job in plan.jobs.values():
        if job.rule == "select_checkpoint" and (job.tags["arm"], job.tags["seed"]) not in busy:
            for row in read_rows([job.name]) if Path(job.name).exists() else ():
                folder = Path(plan.root, "checkpoints/{arm}/seed{seed}/step-{step}".format(**row))
                if folder.exists() and not (row["selected"] or row["final"] or row["peak"]):
                    yield Leftover(folder, "a checkpoint that is not selected, final or the peak")
