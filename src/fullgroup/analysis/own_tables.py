"""A user's table, whose columns are known only from what its query gives."""

import csv
import io
from collections.abc import Sequence
from contextlib import suppress
from decimal import Decimal
from typing import Any

from fullgroup.analysis.catalog import COLUMNS
from fullgroup.analysis.columns import Column
from fullgroup.analysis.formats import spreadsheet_text
from fullgroup.config.stats import Stats
from fullgroup.errors import UserError
from fullgroup.store.records import Row

_ENDS = ("ci_low", "ci_high")


def own_csv(names: Sequence[str], rows: Sequence[Row], stats: Stats) -> str:
    """The column `ci` of `sql/shared/intervals.sql` becomes the interval's two ends."""
    if has_interval := "ci" in names and all(_is_interval(row["ci"]) for row in rows):
        from fullgroup.analysis import inference  # SciPy is slow to import

        inference.means([row["ci"] for row in rows if row["ci"]], stats)
        rows = [row | {end: (row["ci"] or {}).get(end) for end in _ENDS} for row in rows]
    names = [part for name in names for part in (_ENDS if has_interval and name == "ci" else [name])]
    if twice := [name for name in names if names.count(name) > 1]:
        raise UserError(f"it has two columns named {twice[0]!r}; rename one with AS")
    text = io.StringIO()
    writer = csv.writer(text, lineterminator="\r\n")
    writer.writerow(map(spreadsheet_text, names))
    writer.writerows([_cell(row[name]) for name in names] for row in rows)
    return text.getvalue()


def _is_interval(value: Any) -> bool:
    return value is None or (isinstance(value, dict) and "sample" in value)


def _cell(value: Any) -> str:
    if isinstance(value, bool | int | float | Decimal):
        return repr(float(value) if isinstance(value, Decimal) else value).lower()
    return "" if value is None else spreadsheet_text(str(value))


def read_own_csv(text: str) -> tuple[dict[str, Column], list[Row]]:
    """A column has a type if that writes each of its cells as it stands. So `007` stays text."""
    csv.field_size_limit(2**30)
    header, *lines = csv.reader(io.StringIO(text, newline=""))
    names = [name.removeprefix("'") for name in header]
    typed = {name: _typed([line[at] for line in lines]) for at, name in enumerate(names)}
    columns = {name: Column(kind, "") for name, (kind, _) in typed.items()}
    if all(end in typed and typed[end][0] is float for end in _ENDS):
        columns |= {end: COLUMNS[end] for end in _ENDS}
    return columns, [{name: values[at] for name, (_, values) in typed.items()} for at in range(len(lines))]


def _typed(cells: list[str]) -> tuple[type, list[Any]]:
    for kind in (float, int, bool):
        with suppress(ValueError):
            values = [(cell == "true" if kind is bool else kind(cell)) if cell else None for cell in cells]
            if list(map(_cell, values)) == cells:
                return kind, values
    return str, [cell.removeprefix("'") for cell in cells]
