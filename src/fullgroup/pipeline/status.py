"""Where each of a study's jobs stands."""

from collections import Counter, defaultdict
from collections.abc import Iterable
from dataclasses import dataclass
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


def finished_jobs(plan: Plan) -> set[str]:
    """A job that follows an unfinished one will run again, so it is not finished either."""
    made, finished = Provenance(plan.root), set[str]()
    for job in sorted(plan.jobs.values(), key=lambda job: bool(job.inputs)):
        records = [path for kind, path in job.outputs.items() if kind != "weights"]
        ready = all(maker.name in finished for _, maker in plan.upstream(job))
        if ready and all(Path(path).exists() for path in records) and made.is_current(job):
            finished.add(job.name)
    return finished


def standings(plan: Plan) -> list[Standing]:
    finished = finished_jobs(plan)
    return [Standing(job, "finished") if job.name in finished else _unfinished(job) for job in _wanted(plan)]


def _unfinished(job: PlannedJob) -> Standing:
    progress = attempts.progress(job)
    if is_locked(job.work):
        return Standing(job, "running", progress)
    if attempts.failure(job):
        return Standing(job, "failed", progress)
    return Standing(job, "partly done" if progress else "left", progress)


def _wanted(plan: Plan) -> list[PlannedJob]:
    """The jobs of plain `snakemake`, and others, such as preflight's, once they have started."""
    pending = [*plan.targets, *(job.name for job in plan.jobs.values() if job.work.exists() or _is_arm(job))]
    names = set()
    while pending:
        if (job := plan.makers.get(pending.pop())) and job.name not in names:
            names.add(job.name)
            pending += [*job.after, *(path for paths in job.inputs.values() for path in paths)]
    return [job for job in plan.jobs.values() if job.name in names]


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
