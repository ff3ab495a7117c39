"""What each table format is parsed into, and how its header is found."""

import re
from collections.abc import Collection, Iterable, Sequence
from dataclasses import dataclass
from functools import lru_cache
from typing import Any

from fullgroup.config.limits import MAX_CELL, MAX_NESTING

HEADER_WITHIN = 100
TOO_DEEP = f"is nested deeper than the limit of {MAX_NESTING} levels"

NumberedCells = tuple[int, list[Any]]
"""A line's or row's number, and its cells."""


@dataclass(frozen=True)
class Parsed:
    columns: list[str]
    """As the file spells them. A name may be there twice."""
    rows: list[tuple[int, dict[str, Any]]]
    unit: str = "line"
    delimiter: str | None = None
    used: Collection[str] = ()
    """The keys of `Reading` that bear on this format, besides `encoding` and `decimal`."""


def check_size(cell: Any, measured: dict[int, int]) -> None:
    """Raises a ValueError past the limits. A list or dict that cells share is `measured` once."""
    if (size := _size(cell, MAX_NESTING, measured)) > MAX_CELL:
        raise ValueError(f"has {size:,} characters, and the limit for a cell is {MAX_CELL:,}")


def _size(value: Any, levels: int, measured: dict[int, int]) -> int:
    if not isinstance(value, list | dict):
        return len(value) if isinstance(value, str) else 1
    if not levels:
        raise ValueError(TOO_DEEP)
    if id(value) not in measured:
        inner = value.values() if isinstance(value, dict) else value
        measured[id(value)] = sum(_size(item, levels - 1, measured) or 1 for item in inner)
    return measured[id(value)]


@lru_cache(maxsize=16384)
def column_key(name: str) -> str:
    """`Question ID` and `#question_id` are one name. `-1` and `1` are two, as `1-2` and `12`."""
    name = re.sub(r"^\s*#(?=.)|[\u200b\ufeff]", "", name).strip().casefold()
    return re.sub(
        r"(?<=\d)([\s_-]+)(?=\d)|(?<=\w)[\s-]+(?=\w)|[\s_]+", lambda found: "-" if found[1] else "", name
    )


def filled(cells: Iterable[Any]) -> int:
    return sum(bool(str(cell).strip()) for cell in cells)


def find_header(records: Sequence[NumberedCells], expect: Collection[str]) -> tuple[int, int]:
    """How many of the expected names the header has, and its index: the first record with the most."""
    wanted = set(map(column_key, expect))
    scores = [
        (len(wanted & {column_key(str(cell)[:500]) for cell in cells}), filled(cells) > 1)
        for _, cells in records[:HEADER_WITHIN]
    ]
    return max(scores)[0], scores.index(max(scores))


def named_rows(
    header: list[Any], body: Iterable[NumberedCells], unit: str, delimiter: str | None = None
) -> Parsed:
    """Leaves out repeats of the header, which files joined with `cat` have."""
    names = list(map(str, header))
    rows = [(line, dict(zip(names, cells, strict=False))) for line, cells in body if cells != header]
    used = ("header", "delimiter", "quoting") if delimiter else ("header", "sheet")
    return Parsed([name for name in names if name.strip()], rows, unit, delimiter, used)
