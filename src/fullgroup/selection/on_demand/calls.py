"""The outcomes that one job has asked for. A call is a distinct prompt, whether or not it was cached."""

from collections.abc import Callable, Iterable, Sequence

import numpy as np

Wanted = Sequence[tuple[int, int]]
"""Each a question's place, and a subset."""


class Calls:
    def __init__(self, speaking: Sequence[int], ask: Callable[[Wanted], Iterable[float]]) -> None:
        """`speaking`: for each question, the subset of the tools that have something to say."""
        self.speaking, self._ask = speaking, ask
        self._marks: dict[tuple[int, int], float] = {}

    @property
    def made(self) -> int:
        return len(self._marks)

    def missing(self, wanted: Wanted) -> set[tuple[int, int]]:
        """The calls that these would take."""
        return {key for key in self._shown(wanted) if key not in self._marks}

    def marks(self, wanted: Wanted) -> np.ndarray:
        """How right the reasoner is, from 0 to 1. What is new is asked in one batch."""
        if missing := sorted(self.missing(wanted)):
            self._marks.update(zip(missing, self._ask(missing), strict=True))
        return np.array([self._marks[key] for key in self._shown(wanted)], float)

    def _shown(self, wanted: Wanted) -> Wanted:
        return [(question, subset & self.speaking[question]) for question, subset in wanted]
