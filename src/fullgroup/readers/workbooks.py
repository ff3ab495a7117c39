"""Excel and OpenDocument workbooks."""

import io
from collections.abc import Collection
from pathlib import Path
from typing import Any

from python_calamine import CalamineError, CalamineWorkbook, SheetVisibleEnum

from fullgroup.config.reading import Reading
from fullgroup.errors import UserError, suggest
from fullgroup.readers.parsed import NumberedCells, Parsed, filled, find_header, named_rows

SIGNATURES = (b"PK\x03\x04", b"\xd0\xcf\x11\xe0")


def parse_workbook(data: bytes, path: Path, expect: Collection[str], reading: Reading) -> Parsed:
    """The sheet that is asked for, or else the one visible sheet that has the expected columns."""
    try:
        book = CalamineWorkbook.from_filelike(io.BytesIO(data))
        if reading.sheet and reading.sheet not in book.sheet_names:
            raise UserError(
                f"{path}: there is no sheet {reading.sheet!r}; {suggest(reading.sheet, book.sheet_names)}"
            )
        visible = [sheet.name for sheet in book.sheets_metadata if sheet.visible == SheetVisibleEnum.Visible]
        sheets = {name: _records(book, name) for name in ([reading.sheet] if reading.sheet else visible)}
    except CalamineError as error:
        raise UserError(
            f"{path}: this is a damaged or locked workbook, or an archive to unpack ({error})"
        ) from None
    if not (headers := {name: find_header(records, expect) for name, records in sheets.items() if records}):
        raise UserError(f"{path}: the file has no rows")
    enough = min(2, max(headers.values())[0])
    name, *others = [name for name, (names, _) in headers.items() if names >= enough]
    if others:
        raise UserError(f"{path}: the table could be on any of the sheets {[name, *others]}; set `sheet`")
    if reading.header:
        return named_rows(reading.header, sheets[name], "row")
    (_, header), *body = sheets[name][headers[name][1] :]
    return named_rows(header, body, "row")


def _records(book: CalamineWorkbook, name: str) -> list[NumberedCells]:
    rows = book.get_sheet_by_name(name).to_python(skip_empty_area=False)
    return [(number, [*map(_as_typed, cells)]) for number, cells in enumerate(rows, 1) if filled(cells)]


def _as_typed(cell: Any) -> Any:
    """A workbook stores the id or label 7 as 7.0."""
    return int(cell) if isinstance(cell, float) and cell.is_integer() else cell
