"""CSV and TSV by RFC 4180: finds the delimiter and the header, then reads every row below it."""

import csv
from collections.abc import Collection, Iterator
from itertools import islice
from pathlib import Path
from typing import Any

from fullgroup.config.reading import Reading
from fullgroup.errors import UserError
from fullgroup.readers.parsed import HEADER_WITHIN, NumberedCells, Parsed, filled, find_header, named_rows
from fullgroup.readers.text import place

DELIMITERS = ",\t;|"


def parse_delimited(text: str, path: Path, expect: Collection[str], reading: Reading) -> Parsed:
    csv.field_size_limit(2**31 - 1)
    lines = [f"{line}\n" for line in text.split("\n")]
    quoting = csv.QUOTE_NONE if reading.quoting == "none" else csv.QUOTE_MINIMAL
    ranks = {}
    for mark in reading.delimiter or DELIMITERS:
        tried = _records(lines, path, delimiter=mark, quoting=quoting, skipinitialspace=True)
        ranks[mark] = _rank(tried, expect, reading.header)
    delimiter = max(ranks, key=ranks.__getitem__)
    start = -ranks[delimiter][-1] - 1
    # A space after every delimiter of the header shows that such spaces belong to the delimiter.
    padded = not reading.header and {name[:1] for name in lines[start].split(delimiter)[1:]} == {" "}
    dialect = {"delimiter": delimiter, "quoting": quoting, "skipinitialspace": padded, "strict": True}
    if not (records := list(_records(["\n"] * start + lines[start:], path, **dialect))):
        raise UserError(f"{path}: the file has no rows")
    header = reading.header or records.pop(0)[1]
    width = max(index + 1 for index, name in enumerate(header) if name.strip() or not index)
    for line, cells in records:
        if len(cells) > width and filled(cells[width:]):
            raise UserError(
                f"{place(path, line)}: {len(cells)} cells, but the header names {width}; "
                f"put a cell that holds {delimiter!r} in double quotes, or set `delimiter`"
            )
        # Many programs write TSV with no quoting, and there a stray quote joins rows.
        own = lines[line - 1 : line + sum(cell.count("\n") for cell in cells)] if delimiter == "\t" else []
        if len(own) > 1 and not reading.quoting and all(_is_a_row(text, width) for text in own):
            raise UserError(
                f"{place(path, line)}: these {len(own)} lines are one row if quotes enclose a cell, and "
                "else a row each; set `quoting` to csv or to none"
            )
    return named_rows(header, records, "line", delimiter)


def _is_a_row(line: str, width: int) -> bool:
    """Read without quoting, in which a lone quote would be no likely cell."""
    return len(cells := line.split("\t")) == width > 1 and '"' not in map(str.strip, cells)


def _records(lines: list[str], path: Path, **dialect: Any) -> Iterator[NumberedCells]:
    """The records that are not empty."""
    reader, line = csv.reader(lines, **dialect), 1
    try:
        for cells in reader:
            if "".join(cells).strip():
                yield line, cells
            line = reader.line_num + 1
    except csv.Error:
        raise UserError(
            f"{place(path, line)}: a quoted cell does not end where the cell does; "
            'write a quote inside it as "", or set `quoting: none` if no cell is quoted'
        ) from None


def _rank(
    records: Iterator[NumberedCells], expect: Collection[str], given: list[str] | None
) -> tuple[int, ...]:
    """How well a delimiter gives a header, ending with minus its line. Of two good ones the first wins."""
    first = list(islice(records, HEADER_WITHIN)) or [(1, [])]
    if given:
        return sum(len(cells) == len(given) for _, cells in first), -1
    names, index = find_header(first, expect)
    line, header = first[index]
    fits = any(len(cells) == len(header) for _, cells in first[index + 1 :])
    return min(names, 2), filled(header) > 1, fits, -line
