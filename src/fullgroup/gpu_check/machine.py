"""The device under test: the shapes that suit it, its clock and its memory."""

import gc
import time
from collections.abc import Callable
from dataclasses import dataclass, replace
from itertools import accumulate

import torch
from torch.profiler import ProfilerActivity, profile


class DoesNotFit(Exception):
    """The card is too small for a check, which is no fault of it."""


@dataclass(frozen=True)
class Shape:
    family: str
    vocabulary: int
    hidden: int
    wide: int
    layers: int
    heads: int
    key_heads: int


QWEN25_7B = Shape("qwen2", 152064, 3584, 18944, 28, 28, 4)
QWEN3_14B = Shape("qwen3", 151936, 5120, 17408, 40, 40, 8)
TINY = Shape("qwen2", 512, 64, 192, 2, 2, 1)


@dataclass(frozen=True)
class Machine:
    device: torch.device
    budget: int | None
    small: Shape
    large: Shape
    long_prompt: int

    @classmethod
    def here(cls, budget: int | None) -> "Machine":
        if not torch.cuda.is_available():
            large = replace(TINY, family="qwen3", layers=3)
            return cls(torch.device("cpu"), budget or 256, TINY, large, 2000)
        torch.cuda.empty_cache()
        return cls(torch.device("cuda", 0), budget, QWEN25_7B, QWEN3_14B, 32000)

    @property
    def gpu(self) -> bool:
        return self.device.type == "cuda"

    @property
    def memory(self) -> float:
        return torch.cuda.get_device_properties(self.device).total_memory if self.gpu else float("inf")

    @property
    def shallow(self) -> Shape:
        """The smaller shape's width, with few enough layers that float32 fits a card of 16 GB too."""
        return replace(self.small, layers=min(self.small.layers, 4 if self.memory > 3e10 else 2))

    def seconds(self, work: Callable[[], object]) -> float:
        self._finish()
        start = time.perf_counter()
        work()
        self._finish()
        return time.perf_counter() - start

    def peak(self, work: Callable[[], object]) -> int:
        """The most bytes of tensors that the work holds at a time, beyond those that were there before."""
        gc.collect()
        if self.gpu:
            torch.cuda.reset_peak_memory_stats(self.device)
            before = torch.cuda.memory_allocated(self.device)
            work()
            return torch.cuda.max_memory_allocated(self.device) - before
        with profile(activities=[ProfilerActivity.CPU], profile_memory=True, acc_events=True) as trace:
            work()
        events = [event for event in trace.profiler.kineto_results.events() if event.name() == "[memory]"]
        return max(accumulate(event.nbytes() for event in sorted(events, key=lambda event: event.start_ns())))

    def _finish(self) -> None:
        if self.gpu:
            torch.cuda.synchronize(self.device)
