"""Makes Snakemake, which goes by file times and its own notes, follow the outputs' provenance."""

import os
import uuid
from contextlib import suppress
from functools import cache, cached_property
from pathlib import Path
from typing import Any

from snakemake.io import IOFile

from fullgroup.pipeline.plan import Plan
from fullgroup.pipeline.planned import PlannedJob
from fullgroup.pipeline.provenance import Provenance
from fullgroup.pipeline.steps import COMMAND
from fullgroup.store.atomic import write_text

MARKER = ".snakemake/fullgroup/provenance-differs"
"""An input of every job: `ancient` where its outputs are current, and new where they are not."""


class Freshness:
    def __init__(self, plan: Plan, notes: Any) -> None:
        self._plan, self._notes = plan, notes
        self._made = Provenance(plan.root)
        self._ready_at = cache(self._align)
        self._settled = cache(self._has_nothing_to_do)
        if not Path(MARKER).exists():
            write_text(Path(MARKER), "")

    @cached_property
    def _now(self) -> int:
        """The marker gets new content too, since Snakemake compares small inputs' checksums."""
        write_text(Path(MARKER), uuid.uuid4().hex)
        return Path(MARKER).stat().st_mtime_ns

    def mark(self, job: PlannedJob) -> bool:
        """Whether the job's outputs are outdated. Their times are set to say the same."""
        if self._made.is_current(job):
            self._ready_at(job.name)
            self._forget_other_commands(job)
            return False
        for clock in _clocks(job):
            if clock.stat().st_mtime_ns >= self._now:
                _set_time(clock, self._now - 2 * 10**9)
        return True

    def _forget_other_commands(self, job: PlannedJob) -> None:
        """Snakemake would run a job again whose command was worded otherwise when it last ran."""
        for output in (IOFile(path) for path in job.outputs.values()):
            if self._notes.code(output) not in (None, COMMAND):
                self._notes.cleanup_metadata(output)

    def _align(self, name: str) -> int:
        """A current output is no older than anything upstream, in whatever order files were copied."""
        job = self._plan.jobs[name]
        newest = max((self._ready_at(maker.name) for _, maker in self._plan.upstream(job)), default=0)
        clocks = {clock: clock.stat().st_mtime_ns for clock in _clocks(job)}
        if min(clocks.values(), default=newest) < newest and self._made.is_current(job):
            for clock in (clock for clock, time in clocks.items() if time < newest):
                _set_time(clock, newest)
        return max([newest, *clocks.values()])

    def is_settled(self, job: PlannedJob) -> bool:
        return Path(job.name).exists() and self._settled(job.name)

    def _has_nothing_to_do(self, name: str) -> bool:
        job = self._plan.jobs[name]
        return self._made.is_current(job) and all(self._settled(m.name) for _, m in self._plan.upstream(job))


def _clocks(job: PlannedJob) -> list[Path]:
    """The files whose times Snakemake takes for those of the job's outputs."""
    present = [Path(path) for path in job.outputs.values() if Path(path).exists()]
    return [inner if (inner := path / ".snakemake_timestamp").exists() else path for path in present]


def _set_time(path: Path, nanoseconds: int) -> None:
    with suppress(OSError):  # somebody else's file
        os.utime(path, ns=(nanoseconds, nanoseconds))
