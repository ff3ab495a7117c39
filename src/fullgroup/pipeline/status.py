"""Where each of a study's jobs stands."""

from collections import Counter, defaultdict
from collections.abc import Iterable
from dataclasses import dataclass
from functools import cache
from itertools import chain
from pathlib import Path
from typing import Literal

from fullgroup.pipeline import attempts
from fullgroup.pipeline.plan import Plan
from fullgroup.pipeline.planned import PlannedJob
from fullgroup.pipeline.provenance import Provenance
from fullgroup.store.lock import is_locked

State = Literal["finished", "running", "failed", "partly done", "left"]
_SHOWN = 3


@dataclass(frozen=True)
class Standing:
    job: PlannedJob
    state: State
    progress: str | None = None

    def __str__(self) -> str:
        return f"{self.state} ({self.progress})" if self.progress else self.state


def due_jobs(plan: Plan, targets: list[str]) -> set[str]:
    """The jobs that Snakemake would run for these targets, by its own reasoning.

    A job runs if its outputs are stale, if a job before it runs, or if a missing output is asked for.
    """
    made, jobs = Provenance(plan.root), plan.behind(targets)
    due = {job.name for job in jobs if not made.is_current(job)}
    exists = cache(lambda path: Path(path).exists())
    count = None
    while count != len(due):
        count = len(due)
        asked = chain(targets, *(chain(job.after, *job.inputs.values()) for job in jobs if job.name in due))
        due.update(plan.makers[path].name for path in asked if path in plan.makers and not exists(path))
        for job in jobs:
            # A job that waits for a file runs after it is made, but not because it is made again.
            read = [*chain(*job.inputs.values()), *(path for path in job.after if not exists(path))]
            if any(plan.makers[path].name in due for path in read if path in plan.makers):
                due.add(job.name)
    return due


def started_jobs(plan: Plan) -> list[PlannedJob]:
    return [job for job in plan.jobs.values() if job.work_folder.exists()]


def standings(plan: Plan) -> list[Standing]:
    """The jobs of plain `snakemake`, and others, such as preflight's, once they have started."""
    targets = [*plan.targets, *(job.name for job in started_jobs(plan))]
    due, wanted = due_jobs(plan, targets), {job.name for job in plan.behind(targets)}
    return [
        _unfinished(job) if job.name in due else Standing(job, "finished")
        for job in plan.jobs.values()
        if job.name in wanted
    ]


def _unfinished(job: PlannedJob) -> Standing:
    progress = attempts.progress(job)
    if is_locked(job.work_folder):
        return Standing(job, "running", progress)
    if attempts.failure(job):
        return Standing(job, "failed", progress)
    return Standing(job, "partly done" if progress else "left", progress)


def _is_arm(job: PlannedJob) -> bool:
    return "arm" in job.tags and "seed" in job.tags and job.rule != "export_adapter"


def describe(all_standings: Iterable[Standing]) -> list[str]:
    """A line for each arm and seed, and one for each rule outside the arms."""
    groups: dict[str, list[Standing]] = defaultdict(list)
    for standing in all_standings:
        job = standing.job
        groups[f"{job.tags['arm']}, seed {job.tags['seed']}" if _is_arm(job) else job.rule].append(standing)
    width = max(map(len, groups), default=0)
    return [f"{name:<{width}}  {_summary(group)}" for name, group in groups.items()]


def _summary(group: list[Standing]) -> str:
    unfinished = [standing for standing in group if standing.state != "finished"]
    if not unfinished:
        return "finished"
    if _is_arm(group[0].job):
        first = unfinished[0]
        return f"{len(group) - len(unfinished)} of {len(group)} jobs finished; {first.job.rule} {first}"
    if len(group) == 1:
        return str(group[0])
    counts = ", ".join(f"{count} {state}" for state, count in Counter(s.state for s in group).items())
    started = [standing.progress for standing in unfinished if standing.progress][:_SHOWN]
    return f"{counts} ({'; '.join(started)})" if started else counts
