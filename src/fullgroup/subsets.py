"""A subset of a library is an integer: bit i is tool i."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from itertools import combinations
from math import comb
from typing import TypeVar

T = TypeVar("T")


def members(subset: int, library: Sequence[T]) -> list[T]:
    return [tool for index, tool in enumerate(library) if subset >> index & 1]


@dataclass(frozen=True)
class SubsetMenu:
    """The subsets of at most `most` of a library's tools. With no limit, a subset's place is its number."""

    tools: int
    most: int | None = None

    @property
    def whole(self) -> int:
        """The subset of every tool, which may be off the menu."""
        return (1 << self.tools) - 1

    @property
    def largest(self) -> int:
        return min(self.most or self.tools, self.tools)

    @property
    def size(self) -> int:
        return sum(comb(self.tools, count) for count in range(self.largest + 1))

    @cached_property
    def subsets(self) -> list[int]:
        """In the menu's order."""
        bits = [1 << index for index in range(self.tools)]
        return sorted(sum(own) for count in range(self.largest + 1) for own in combinations(bits, count))

    @cached_property
    def places(self) -> dict[int, int]:
        return {subset: place for place, subset in enumerate(self.subsets)}
