"""One line for each job, in place of Snakemake's account of it. Its log file still has all."""

import logging
import os
import sys
import time
from collections.abc import Callable
from datetime import timedelta
from typing import Any

from snakemake_interface_logger_plugins.common import LogEvent
from tqdm import tqdm

BRIEF = "FULLGROUP_BRIEF"
"""The environment variable that asks for this. Jobs then write to their logs alone."""
_CHATTER = ("Select jobs", "Execute ", "Building DAG", "Using shell", "Assuming ", "Complete log", "Elapsed")


def keep_brief(result_of: Callable[[str], str]) -> None:
    """`result_of` gives what to print once a file has been made."""
    for handler in logging.getLogger("snakemake.logging").handlers:
        if handler.name == "DefaultStreamHandler" and os.environ.get(BRIEF):
            handler.addFilter(JobLines(result_of))


class JobLines(logging.Filter):
    """Lets warnings and plain messages pass. A terminal also gets a bar, with the jobs that are running."""

    def __init__(self, result_of: Callable[[str], str]) -> None:
        super().__init__()
        self._result_of, self._done, self._total = result_of, 0, 0
        self._running: dict[int, tuple[str, list[str], float]] = {}
        self._bar: tqdm | None = None

    def filter(self, record: Any) -> bool:
        match event := getattr(record, "event", None):
            case LogEvent.RUN_INFO if hasattr(record, "stats"):
                self._total, look = record.stats["total"], "{percentage:3.0f}%|{bar:20}| {desc}"
                self._bar = tqdm(total=self._total, bar_format=look, leave=False, disable=None)
            case LogEvent.JOB_INFO:
                name = " ".join([record.rule_name, *map(str, record.wildcards.values())])
                self._running[record.jobid] = name, record.output, time.monotonic()
            case LogEvent.JOB_FINISHED if record.job_id in self._running:
                self._finish(*self._running.pop(record.job_id))
            case LogEvent.JOB_ERROR if record.jobid in self._running:
                _say(f"{self._running.pop(record.jobid)[0]} failed; see {', '.join(record.log)}")
            case _:
                is_news = event is None and not record.getMessage().startswith(_CHATTER)
                return is_news or record.levelno > logging.INFO
        if self._bar is not None:
            self._bar.n = self._done
            self._bar.set_description_str(", ".join(name for name, *_ in self._running.values()))
            if self._done == self._total:
                self._bar.close()
        return False

    def _finish(self, name: str, outputs: list[str], start: float) -> None:
        self._done += 1
        count = f"{self._done}/{self._total}".rjust(2 * len(str(self._total)) + 1)
        _say(f"{count}  {timedelta(seconds=round(time.monotonic() - start))}  {name}")
        for result in filter(None, map(self._result_of, outputs)):
            _say(f"\n{result}\n")


def _say(text: str) -> None:
    tqdm.write(text, sys.stderr)
