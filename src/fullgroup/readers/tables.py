"""Rows from CSV, TSV, a workbook, JSON Lines, JSON, Parquet or YAML. A cell is text until more is asked."""

import math
import re
import unicodedata
from collections import defaultdict
from collections.abc import Callable, Collection, Iterator, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from pathlib import Path
from typing import Any

from fullgroup.config.reading import AUTOMATIC, Reading
from fullgroup.errors import UserError
from fullgroup.readers.delimited import parse_delimited
from fullgroup.readers.numbers import decimal_marks, parse_number
from fullgroup.readers.parsed import Parsed, check_size, column_key
from fullgroup.readers.structured import is_json, is_yaml, parse_json, parse_parquet, parse_yaml
from fullgroup.readers.text import decode, format_suffix, read_bytes
from fullgroup.readers.workbooks import SIGNATURES, parse_workbook
from fullgroup.readers.written import written_value

_COMPARISONS: tuple[Callable[[str], str], ...] = (str, str.strip, column_key)


def read_table(path: str | Path, expect: Collection[str] = (), reading: Reading = AUTOMATIC) -> "InputTable":
    """`expect` is any names that the header may hold, by which it is found under a title."""
    return parse_table(read_content(Path(path), reading), Path(path), expect, reading)


def read_content(path: Path, reading: Reading) -> bytes | str:
    """The bytes of a Parquet file or a workbook, and the text of any other file."""
    data = read_bytes(path)
    is_parquet = data.startswith(b"PAR1") and (b"\0" in data[:4096] or data.endswith(b"PAR1"))
    return data if is_parquet or data.startswith(SIGNATURES) else decode(data, path, reading.encoding)


def parse_table(content: bytes | str, path: Path, expect: Collection[str], reading: Reading) -> "InputTable":
    if isinstance(content, bytes):
        is_book = content.startswith(SIGNATURES)
        parsed = parse_workbook(content, path, expect, reading) if is_book else parse_parquet(content, path)
    elif not content.strip():
        raise UserError(f"{path}: the file is empty")
    elif not reading.delimiter and is_json(content, format_suffix(path)):
        parsed = parse_json(content, path, reading.key, reading.header)
    elif reading.key or (not reading.delimiter and is_yaml(content, format_suffix(path))):
        parsed = parse_yaml(content, path, reading.key)
    else:
        parsed = parse_delimited(content, path, expect, reading)
    if not parsed.rows:
        raise UserError(f"{path}: the file has no rows")
    table = InputTable(path, parsed, reading.decimal)
    used = {*parsed.used, "decimal", *["encoding"] * isinstance(content, str)}
    table.settings = {key: key in used for key in Reading.model_fields if getattr(reading, key) is not None}
    return table


def refuse_unused(tables: Sequence["InputTable"]) -> None:
    """Files of several formats may share their keys of `Reading`, so it is enough that one uses a key."""
    for table in tables:
        for key in table.settings:
            if not any(other.settings.get(key) for other in tables):
                raise UserError(f"{table.path}: `{key}` has no effect on a file of this form; remove the key")


def as_label(text: str) -> str:
    """The spelling in which classes and groups are compared: pandas saves the label 1 as `1.0`."""
    return re.sub(r"^(-?\d+)[.,]0{1,2}$", r"\1", " ".join(unicodedata.normalize("NFC", text).split()))


def is_unknown(cell: object) -> bool:
    """Whether it stands where a number is missing."""
    return cell is None or str(cell).strip().lower() in ("", "na", "n/a", "#n/a", "nan", "none", "null")


class InputTable:
    """A column is found by its exact name, or else whatever its case, spaces, hyphens and underscores."""

    def __init__(self, path: Path, parsed: Parsed, decimal: str | None = None) -> None:
        self.path, self.decimal = path, decimal
        self.columns, self.unit, self.delimiter = parsed.columns, parsed.unit, parsed.delimiter
        self.rows = [InputRow(self, line, cells) for line, cells in parsed.rows]
        self.settings: dict[str, bool] = {}
        """The keys of `Reading` that were set, and whether each had an effect."""
        self._check_sizes()
        self._marks: dict[str, set[str]] = {}
        self._named: dict[tuple[object, str], list[str]] = defaultdict(list)
        for compared in _COMPARISONS:
            for column in self.columns:
                self._named[compared, compared(column)].append(column)
        self.distinct = {column for column in self.columns if len(self._named[str, column]) == 1}

    def _check_sizes(self) -> None:
        measured: dict[int, int] = {}
        for row in self.rows:
            for column, cell in row.cells.items():
                try:
                    check_size(cell, measured)
                except ValueError as cause:
                    raise row.error(f"{column:.60} {cause}") from None

    def __iter__(self) -> Iterator["InputRow"]:
        return iter(self.rows)

    def __len__(self) -> int:
        return len(self.rows)

    def find(self, *names: str) -> str | None:
        """The first of these columns that the table has, as the file spells it."""
        for name in names:
            for compared in _COMPARISONS:
                if (key := compared(name)) and (found := self._named.get((compared, key))):
                    if len(found) > 1:
                        raise UserError(
                            f"{self.path}: {len(found)} columns are named {name!r}: {found}; rename one"
                        )
                    return found[0]
        return None

    def column(self, *names: str) -> str:
        """As `find`, for a column that must be there."""
        if (found := self.find(*names)) is None:
            wanted, present = " or ".join(map(repr, names)), ", ".join(map(repr, self.columns))
            hint = "; if those are not names, set `header` or `delimiter`" if self.delimiter else ""
            raise UserError(f"{self.path}: there is no column {wanted}; its columns are {present:.300}{hint}")
        return found

    def require_unique(self, column: str) -> None:
        first: dict[str, InputRow] = {}
        for row in self.rows:
            if (earlier := first.setdefault(value := row.text(column), row)) is not row:
                raise row.error(f"{column} {value!r} is already on {self.unit} {earlier.line}")

    def decimal_marks(self, column: str) -> set[str]:
        """Those of the column, or else both marks if anything suggests that 1.234 is a thousand and more."""
        if column not in self._marks:
            cells = (row.value(column) for row in self.rows)
            marks = decimal_marks(part for cell in cells if isinstance(cell, str) for part in cell.split("|"))
            self._marks[column] = marks or ({".", ","} if self._may_have_decimal_commas else set())
        return self._marks[column]

    @cached_property
    def _may_have_decimal_commas(self) -> bool:
        return self.delimiter == ";" or "," in decimal_marks(
            c for row in self.rows for c in row.cells.values()
        )


@dataclass(frozen=True, eq=False)
class InputRow:
    table: InputTable = field(repr=False)
    line: int
    cells: dict[str, Any]

    @property
    def where(self) -> str:
        return f"{self.table.path}, {self.table.unit} {self.line}"

    def error(self, cause: str) -> UserError:
        return UserError(f"{self.where}: {cause}")

    def value(self, column: str) -> Any:
        """The cell as the format gave it; None if the table has this column and the row does not."""
        return self.cells.get(column if column in self.table.distinct else self.table.column(column))

    def get(self, column: str, exact: bool = False) -> str | None:
        """The cell's text, trimmed unless `exact`; None if it is empty. `NA` is text like any other."""
        return self._as_text(self.value(column), column, exact)

    def text(self, column: str, exact: bool = False) -> str:
        if (text := self.get(column, exact)) is None:
            raise self.error(
                f"{column} is {'empty' if self.table.column(column) in self.cells else 'missing'}"
            )
        return text

    def label(self, column: str) -> str:
        return as_label(self.text(column))

    def number(self, column: str) -> float:
        """A finite number."""
        return self.number_in(self.value(column), column)

    def number_in(self, cell: Any, column: str, part: str = "", beside: Sequence[Any] = ()) -> float:
        """The same for a `part` of a column's cell, whose decimal mark the parts `beside` it may show."""
        try:
            return parse_number(
                cell, lambda: decimal_marks(beside) or self.table.decimal_marks(column), self.table.decimal
            )
        except (ValueError, OverflowError) as cause:
            raise self.error(f"{part}{' of ' * bool(part)}{column} {cause}") from None

    def mapping(self, column: str) -> dict[Any, Any] | None:
        """None unless the cell holds values by name."""
        cell = self.value(column)
        found = self.nested(column) if isinstance(cell, str) and cell.lstrip().startswith("{") else cell
        return found if isinstance(found, dict) else None

    def nested(self, column: str) -> Any:
        """A list or dict: the format's own, or one that is written into the cell."""
        if not isinstance(cell := self.value(column), str):
            return cell
        try:
            check_size(value := written_value(cell), {})
        except ValueError as cause:
            raise self.error(f"{column} {cause}") from None
        return value

    def items(self, column: str) -> list[Any]:
        """A list: a nested one, or entries separated by `|`."""
        if isinstance(self.value(column), list) or re.fullmatch(r"\[.*\]", self.text(column), re.DOTALL):
            return list(self.nested(column))
        return self.text(column, exact=True).split("|")

    def texts(self, column: str, exact: bool = False) -> list[str]:
        texts = [self._as_text(item, f"an entry of {column}", exact) for item in self.items(column)]
        if None in texts:
            raise self.error(f"entry {texts.index(None) + 1} of {column} is empty")
        return [text for text in texts if text]

    def numbers(self, column: str) -> list[float]:
        items = self.items(column)
        return [self.number_in(item, column, f"entry {n}", items) for n, item in enumerate(items, 1)]

    def _as_text(self, cell: Any, what: str, exact: bool) -> str | None:
        if isinstance(cell, list | dict | bytes):
            raise self.error(f"{what} should be text, got {cell!r:.60}")
        if cell is None or (isinstance(cell, float) and math.isnan(cell)):
            return None
        text = str(cell).lower() if isinstance(cell, bool) else str(cell)
        return (text if exact else text.strip()) or None
