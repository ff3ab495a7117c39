"""Where long work keeps what it has done, and what it may use of the machine. None of it shapes a result."""

import json
import time
from collections.abc import Callable
from dataclasses import dataclass, field
from functools import cached_property
from pathlib import Path
from typing import Any

from fullgroup.config.compute import Compute
from fullgroup.store.atomic import write_text
from fullgroup.store.cache import AnswerCache
from fullgroup.store.interrupts import SaveClock
from fullgroup.store.versions.lock import part_version
from fullgroup.store.versions.releases import cache_names


@dataclass(frozen=True)
class Workspace:
    state: Path
    """The folder of unfinished work, from which a job that was cut off goes on."""
    cache: Path
    """The folder of answers, which outlives the job."""
    compute: Compute = Compute()
    progress: Path | None = None
    """The file from which `fullgroup status` learns how far the work has come."""
    study: Path | None = None
    """The study's folder, by which trackers name a run, and under which they write."""
    engines: set[str] = field(default_factory=set)
    """Those whose replies the work has used."""

    @cached_property
    def clock(self) -> SaveClock:
        return SaveClock(self.compute.save_minutes)

    def answers(
        self, part: str, identity: dict[str, Any] | list[Any], verify: Callable[[], None] = lambda: None
    ) -> AnswerCache:
        """What this part of fullgroup has computed under `identity`."""
        codes = [f"{part} {part_version(part)}", *cache_names(part)]
        current, *earlier = (
            identity | {"code": code} if isinstance(identity, dict) else [*identity, code] for code in codes
        )
        return AnswerCache(self.cache, current, self.clock, earlier, verify)

    def note_saved(self, done: int, total: int, unit: str) -> None:
        if self.progress:
            note = {"done": done, "total": total, "unit": unit, "time": time.time()}
            write_text(self.progress, json.dumps(note))
