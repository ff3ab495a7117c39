"""MaxEntScan's splice-site scores (Yeo and Burge, 2004), from its tables as maxentpy ships them."""

import math
from collections.abc import Callable
from itertools import product
from pathlib import Path

from fullgroup.errors import UserError
from fullgroup.readers.text import read_text

# The consensus bases' frequencies at real sites, over their background frequencies.
_GT = 0.9896 / 0.23 * 0.9884 / 0.27
_AG = 0.9903 / 0.27 * 0.9905 / 0.23
# The slice of an acceptor's 21 other bases that each table scores. The last four are overlaps, and divide.
_SLICES = ((0, 7), (7, 14), (14, 21), (4, 11), (11, 18), (4, 7), (7, 11), (11, 14), (14, 18))
_DIGITS = str.maketrans("ACGT", "0123")


def donor(path: Path) -> Callable[[str], float]:
    """Scores 9 bases with GT at 3."""
    table = _read(path, "donor", {"".join(bases) for bases in product("ACGT", repeat=7)})
    return lambda window: math.log2(_GT) + table[window[:3] + window[5:]]


def acceptor(path: Path) -> Callable[[str], float]:
    """Scores 23 bases with AG at 18."""
    keys = {f"{number} {i}" for number, (start, end) in enumerate(_SLICES) for i in range(4 ** (end - start))}
    table = _read(path, "acceptor", keys)

    def score(window: str) -> float:
        digits = (window[:18] + window[20:]).translate(_DIGITS)
        terms = [
            table[f"{number} {int(digits[start:end], 4)}"] for number, (start, end) in enumerate(_SLICES)
        ]
        return math.log2(_AG) + sum(terms[:5]) - sum(terms[5:])

    return score


def _read(path: Path, kind: str, keys: set[str]) -> dict[str, float]:
    """Each line's last field as a logarithm, by the fields before it."""
    table = {}
    for number, line in enumerate(read_text(path).split("\n"), 1):
        if fields := line.split():
            try:
                table[" ".join(fields[:-1])] = math.log2(float(fields[-1]))
            except ValueError:
                raise UserError(
                    f"{path}, line {number}: {fields[-1]!r:.40} is not a positive number"
                ) from None
    if missing := keys - table.keys():
        raise UserError(f"{path} is not MaxEntScan's {kind} table: it has no entry for {min(missing)!r}")
    return table
