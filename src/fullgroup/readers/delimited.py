"""CSV and TSV: finds the delimiter and the header, then reads every row below it."""

import csv
import re
from collections.abc import Collection, Iterator
from itertools import islice
from pathlib import Path
from typing import Any

from fullgroup.config.reading import Reading
from fullgroup.errors import UserError
from fullgroup.readers.parsed import HEADER_WITHIN, Parsed, Record, filled, find_header, named_rows
from fullgroup.readers.text import place

DELIMITERS = ",\t;|"
NUMBERS = re.compile(r"\W*\d[\W\deE]*|true|false", re.IGNORECASE)


def parse_delimited(text: str, path: Path, expect: Collection[str], reading: Reading) -> Parsed:
    csv.field_size_limit(2**31 - 1)
    lines = [f"{line}\n" for line in text.split("\n")]
    ranks = {mark: _rank(lines, mark, expect, reading) for mark in reading.delimiter or DELIMITERS}
    delimiter = max(ranks, key=ranks.__getitem__)
    start = -ranks[delimiter][-1] - 1
    records = _table(["\n"] * start + lines[start:], delimiter, path, reading)
    header = reading.header or records.pop(0)[1]
    width = max(index + 1 for index, name in enumerate(header) if name.strip() or not index)
    for line, cells in records:
        if len(cells) > width and filled(cells[width:]):
            raise UserError(
                f"{place(path, line)}: {len(cells)} cells, but the header names {width}; "
                f"put a cell that holds {delimiter!r} in double quotes, or set `delimiter`"
            )
    return named_rows(header, records, "line", delimiter)


def _table(lines: list[str], delimiter: str, path: Path, reading: Reading) -> list[Record]:
    try:
        records = list(_records(lines, delimiter, quoted := reading.quoting != "none", path))
    except UserError:
        # Many programs write TSV with no quoting, so that a cell may simply start with a quote.
        records = list(_records(lines, delimiter, quoted := False))
        if delimiter != "\t" or reading.quoting or len({len(cells) for _, cells in records}) != 1:
            raise
    if not records:
        raise UserError(f"{path}: the file has no rows")
    # A space after every delimiter of the header shows that such spaces belong to the delimiter.
    header = next(_reader([lines[records[0][0] - 1]], delimiter, quoted))
    padded = not reading.header and {name[:1] for name in header[1:]} == {" "}
    width = len(reading.header or records[0][1])
    ends = [line - 1 for line, _ in records[1:]] + [len(lines)]
    for (line, cells), end in zip(records, ends, strict=True):
        written = lines[line - 1 : end]
        if not reading.quoting and end > line and _swallows_rows(cells, written, delimiter, width):
            raise UserError(
                f"{place(path, line)}: a cell starts with a quote that closes on a later line, but both "
                "lines look like rows; set `quoting` to none for several rows, or to csv for one"
            )
        # The spaces before every cell were dropped, in order to find a quote behind them.
        if not padded and " " in "".join(written):
            spaced = next(_reader(written, delimiter, quoted))
            if len(spaced) == len(cells):
                cells[:] = [a if a.lstrip(" ") == b else b for a, b in zip(spaced, cells, strict=True)]
    return records


def _reader(lines: list[str], delimiter: str, quoted: bool, **options: Any) -> Any:
    return csv.reader(
        lines, delimiter=delimiter, quoting=csv.QUOTE_MINIMAL if quoted else csv.QUOTE_NONE, **options
    )


def _records(lines: list[str], delimiter: str, quoted: bool, path: Path | None = None) -> Iterator[Record]:
    """The records that are not empty. A misplaced quote is refused, or with no `path` taken for a title's."""
    done = 0
    while path or done < HEADER_WITHIN:
        start, reader = done, _reader(lines[done:], delimiter, quoted, skipinitialspace=True, strict=True)
        try:
            for cells in reader:
                if "".join(cells).strip():
                    yield done + 1, cells
                done = start + reader.line_num
            return
        except csv.Error:
            done += 1
            if path:
                raise UserError(
                    f"{place(path, done)}: a quoted cell does not end where the cell does; "
                    'write a quote inside it as "", or set `quoting: none` if no cell is quoted'
                ) from None


def _rank(lines: list[str], delimiter: str, expect: Collection[str], reading: Reading) -> tuple[int, ...]:
    """How well this delimiter gives a header, ending with minus its line. Of two good ones the first wins."""
    records = list(islice(_records(lines, delimiter, reading.quoting != "none"), HEADER_WITHIN)) or [(1, [])]
    if reading.header:
        return sum(len(cells) == len(reading.header) for _, cells in records), -1
    names, index = find_header(records, expect)
    line, header = records[index]
    fits = any(len(cells) == len(header) for _, cells in records[index + 1 :])
    return min(names, 2), filled(header) > 1, fits, -line


def _swallows_rows(cells: list[str], written: list[str], delimiter: str, width: int) -> bool:
    """Whether a record's first and last lines are as wide as the table, with numbers where it has them."""
    rows = [line.rstrip("\n").split(delimiter) for line in written if line.strip(f"{delimiter} \n")]
    numeric = (index for index, cell in enumerate(cells[:width]) if NUMBERS.fullmatch(cell))
    if len(rows) < 2 or not len(rows[0]) == len(rows[-1]) == width > 1:
        return False
    return all(NUMBERS.fullmatch(row[index]) for index in numeric for row in (rows[0], rows[-1]))
