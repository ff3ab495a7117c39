"""Labelled sequences from a table, a FASTA file or a file of lines."""

import re
from bisect import bisect_right
from collections.abc import Iterator
from pathlib import Path

from fullgroup.errors import UserError
from fullgroup.readers.sequences import clean_sequence, fasta_entries, is_fasta
from fullgroup.readers.tables import Row, Table, parse_table, read_content
from fullgroup.readers.text import place
from fullgroup.selection.data_files import files_of
from fullgroup.selection.settings import PlacedSource
from fullgroup.store.job import Job

Entry = tuple[str, str, str | None]
"""Where a sequence is, its letters as written, and the label beside it."""


def read_source(job: Job, source: PlacedSource, words: dict[str, str | None]) -> Iterator[tuple[str, str]]:
    """Each sequence, cleaned, with its label's word. `words` is the family's `labels`."""
    cycle = source.label_cycle if source.label is None else [source.label]
    for path in files_of(job, source.place):
        for number, (where, letters, written) in enumerate(_entries(path, source, labelled=not cycle)):
            label = cycle[number % len(cycle)] if cycle else written
            if label is None:
                raise UserError(f"{where}: there is no label; add one, or set `label` for the whole source")
            if words and label not in words:
                raise UserError(
                    f"{where}: the label {label!r} is not among the family's `labels` ({', '.join(words)}); "
                    "give it a word, or null to leave it out"
                )
            if (word := words.get(label, label)) is not None:
                # The limit on length is the family's `crop`.
                yield clean_sequence(letters, where, limit=None), word


def _entries(path: Path, source: PlacedSource, labelled: bool) -> Iterator[Entry]:
    content = read_content(path, source)
    form = _format_of(content, source) if source.format == "auto" else source.format
    if form == "table":
        table = parse_table(content, path, (source.sequence_column, source.label_column), source)
        yield from _table_entries(table, source, labelled)
    elif isinstance(content, bytes):
        raise UserError(f"{path}: this is a Parquet file or a workbook, and `format` is {form}")
    elif source.where or source.label_cuts:
        raise UserError(f"{path}: `where` and `label_cuts` need a table's columns, and this is not a table")
    elif form == "lines":
        lines = enumerate(content.split("\n"), 1)
        yield from ((place(path, number), line, None) for number, line in lines if line.strip())
    else:
        for number, header, letters in fasta_entries(content, path):
            words = header.split()
            yield place(path, number), letters, words[-1] if len(words) > 1 else None


def _format_of(content: bytes | str, source: PlacedSource) -> str:
    if isinstance(content, bytes):
        return "table"
    if is_fasta(content):
        return "fasta"
    first = re.match(r"(?i)\s*([ACGTUNRYSWKMBDHV]+) *(\n|$)", content)
    # A table of one column starts with its name, which may be `DNA`.
    return "lines" if first and first[1].lower() != source.sequence_column.lower() else "table"


def _table_entries(table: Table, source: PlacedSource, labelled: bool) -> Iterator[Entry]:
    sequence = table.column(source.sequence_column)
    label = table.column(source.label_column) if labelled else None
    rows = table.rows
    for name, value in source.where.items():
        column = table.column(name)
        present = sorted({str(_label(row, column)) for row in rows})
        if not (rows := [row for row in rows if _label(row, column) == value]):
            raise UserError(f"{table.path}: no row has {name} {value!r}; there are {', '.join(present):.300}")
    for row in rows:
        if label and source.label_cuts:
            yield row.where, row.text(sequence), str(bisect_right(source.label_cuts, row.number(label)))
        else:
            yield row.where, row.text(sequence), _label(row, label) if label else None


def _label(row: Row, column: str) -> str | None:
    return None if row.get(column) is None else row.label(column)
