"""Time and peak memory of a piece of work, on a CPU or a GPU."""

import ctypes
import gc
import re
import statistics
import time
from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import torch
from transformers import PrinterCallback, TrainerCallback


@dataclass(frozen=True)
class Cost:
    seconds: float
    gigabytes: float
    """The process's peak, weights included: resident on a CPU (Linux only), allocated on a GPU."""


def now() -> float:
    if torch.cuda.is_available():
        torch.cuda.synchronize()
    return time.perf_counter()


def reset_peak() -> None:
    gc.collect()
    if torch.cuda.is_available():
        torch.cuda.reset_peak_memory_stats()
    with suppress(OSError, AttributeError):
        ctypes.CDLL(None).malloc_trim(0)
        Path("/proc/self/clear_refs").write_text("5")


def peak() -> float:
    if torch.cuda.is_available():
        return torch.cuda.max_memory_allocated() / 1e9
    status = Path("/proc/self/status")
    found = re.search(r"VmHWM:\s*(\d+)", status.read_text()) if status.exists() else None
    return int(found[1]) * 1024 / 1e9 if found else float("nan")


def measure(work: Callable[[], Any], repeats: int, warm_up: bool = True) -> tuple[Cost, Any]:
    """The median time, and the first result."""
    reset_peak()
    times, results = [], []
    for _ in range(repeats + warm_up):
        start = now()
        results.append(work())
        times.append(now() - start)
    return Cost(statistics.median(times[warm_up:]), peak()), results[0]


def seconds(work: Callable[[], Any]) -> float:
    start = now()
    work()
    return now() - start


def measure_updates(trainer: Any, after_each: Callable[[float], None] = lambda seconds: None) -> Cost:
    """The median time of a trainer's updates after the first."""
    times = []

    class Stopwatch(TrainerCallback):
        def on_step_begin(self, *_: Any, **__: Any) -> None:
            times.append(-now())

        def on_step_end(self, *_: Any, **__: Any) -> None:
            times[-1] += now()
            after_each(times[-1])

    trainer.remove_callback(PrinterCallback)
    trainer.add_callback(Stopwatch())
    reset_peak()
    trainer.train()
    return Cost(statistics.median(times[1:]), peak())


def show(work: str, ours: Cost, against: str, theirs: Cost, note: str = "") -> None:
    cells = [
        work,
        against,
        f"{ours.seconds:.2f}",
        f"{theirs.seconds:.2f}",
        f"{theirs.seconds / ours.seconds:.2f}",
    ]
    print(
        "|", " | ".join([*cells, f"{ours.gigabytes:.1f}", f"{theirs.gigabytes:.1f}", note]), "|", flush=True
    )
