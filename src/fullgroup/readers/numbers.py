"""Numbers as spreadsheets and people write them."""

import math
import re
from collections.abc import Callable, Collection, Iterable
from decimal import Decimal
from typing import Any

TRUTH = {"true": 1.0, "false": 0.0}
OTHER = {".": ",", ",": "."}
GROUPING_SPACE = re.compile(r"(?<=\d)[ \u00a0\u202f\u2009'\u2019](?=\d{3}(?!\d))")
# By the decimal mark. The other mark groups thousands.
NUMBER = {
    mark: re.compile(
        rf"([-+]?(?:(?:[1-9]\d{{0,2}}(?:[{other}]\d{{3}})+|\d+)(?:[{mark}]\d*)?|[{mark}]\d+)"
        r"(?:[eE][-+]?\d{1,3})?)\s*(%?)"
    )
    for mark, other in OTHER.items()
}


def _readings(cell: str) -> dict[str, float]:
    """The value under each decimal mark that fits."""
    text = GROUPING_SPACE.sub("", cell.strip().replace("\u2212", "-").replace("\u2013", "-"))
    return {
        mark: float(Decimal(match[1].replace(OTHER[mark], "").replace(mark, ".")) / (100 if match[2] else 1))
        for mark, pattern in NUMBER.items()
        if (match := pattern.fullmatch(text))
    }


def decimal_marks(cells: Iterable[Any]) -> set[str]:
    """The marks that some cell can only be using as a decimal mark."""
    readings = map(_readings, {cell for cell in cells if isinstance(cell, str)})
    return {mark for reading in readings if len(reading) == 1 for mark in reading}


def parse_number(cell: Any, marks: Callable[[], Collection[str]] = set, decimal: str | None = None) -> float:
    """A finite number, or a ValueError that says why not. `marks` gives those of the cells around it."""
    if isinstance(cell, str) and cell.strip():
        value = TRUTH[word] if (word := cell.strip().lower()) in TRUTH else _from_text(cell, marks, decimal)
    elif isinstance(cell, int | float | Decimal):
        value = float(cell)
    else:
        raise ValueError("is empty" if isinstance(cell, str | None) else f"is {cell!r:.60}, not a number")
    if not math.isfinite(value):
        raise ValueError(f"is {cell!r}, not a finite number")
    return value


def _from_text(cell: str, marks: Callable[[], Collection[str]], decimal: str | None) -> float:
    readings = {mark: value for mark, value in _readings(cell).items() if decimal in (None, mark)}
    if not readings:
        raise ValueError(
            f"is {cell!r:.60}, not a number" + (f" with `decimal` {decimal!r}" if decimal else "")
        )
    if len(set(readings.values())) == 1:
        return next(iter(readings.values()))
    if len(around := marks() or {"."} & set(cell)) == 1:
        return readings[next(iter(around))]
    low, high = sorted(readings.values(), key=abs)
    raise ValueError(f"is {cell!r}, which could be {low:g} or {high:g}; set `decimal` to '.' or ','")
