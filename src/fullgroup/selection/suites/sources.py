"""Labelled sequences from a table, a FASTA file or a file of lines."""

import re
from bisect import bisect_right
from collections.abc import Iterator, Sequence
from itertools import cycle, islice
from pathlib import Path
from typing import NamedTuple

from fullgroup.config.suites import Layout
from fullgroup.errors import UserError
from fullgroup.readers.sequences import clean_sequence, fasta_entries, is_fasta
from fullgroup.readers.tables import InputRow, InputTable, as_label, parse_table, read_content, refuse_unused
from fullgroup.readers.text import place
from fullgroup.selection.suites.settings import PlacedSource
from fullgroup.selection.suites.source_labels import LABEL_HINT, by_last_word, by_pattern, from_file
from fullgroup.store.data_files import Manifests, placed_files

_OF_A_TABLE = (
    "where",
    "label_cuts",
    "label_column",
    "id_column",
    "delimiter",
    "quoting",
    "sheet",
    "header",
    "key",
)


class SourceEntry(NamedTuple):
    where: str
    letters: str
    """As written."""
    name: str | None = None
    """A FASTA header, or a table's id."""
    label: str | None = None
    """From a table's column of labels."""


def read_source(
    source: PlacedSource, words: dict[str, str | None], manifests: Manifests
) -> Iterator[tuple[str, str]]:
    """Each sequence, cleaned, with its label's word. `words` is the family's `labels`."""
    files = [_entries(path, source) for path in placed_files(source.place, manifests)]
    if source.label_file:  # one file has the labels of all
        files = [("", [entry for _, entries in files for entry in entries])]
    words = {as_label(label): word for label, word in words.items()} | words
    for form, entries in files:
        labels = _labels(source, form, entries, bool(words), manifests)
        for (where, letters, *_), label in zip(entries, labels, strict=True):
            if label is None:
                raise UserError(f"{where}: there is no label; add one, or {LABEL_HINT}")
            if words and label not in words:
                raise UserError(
                    f"{where}: the label {label!r} is not among the family's `labels` ({', '.join(words)}); "
                    "give it a word, or null to leave it out"
                )
            if (word := words.get(label, label)) is not None:
                # The limit on length is the family's `crop`.
                yield clean_sequence(letters, where, limit=None), word


def _labels(
    source: PlacedSource, form: str, entries: list[SourceEntry], are_listed: bool, manifests: Manifests
) -> Sequence[str | None]:
    named = [(entry.where, entry.name) for entry in entries]
    if turns := source.label_cycle if source.label is None else [source.label]:
        return list(islice(cycle(turns), len(entries)))
    if source.label_file:
        path, *others = placed_files(source.label_file.place, manifests)
        if others:
            raise UserError(f"`label_file` is one file, and there is also {others[0]}")
        return from_file(named, path, source.label_file)
    if source.label_pattern:
        return by_pattern(named, source.label_pattern)
    return by_last_word(named, are_listed) if form == "fasta" else [entry.label for entry in entries]


def _entries(path: Path, source: PlacedSource) -> tuple[str, list[SourceEntry]]:
    """The file's format, and its entries."""
    content = read_content(path, source)
    form = _format_of(content, source) if source.format == "auto" else source.format
    return form, list(_read(content, path, form, source))


def _read(content: bytes | str, path: Path, form: str, source: PlacedSource) -> Iterator[SourceEntry]:
    if form == "table":
        table = parse_table(content, path, (source.sequence_column, source.label_column), source)
        refuse_unused([table])
        yield from _table_entries(table, source)
    elif isinstance(content, bytes):
        raise UserError(f"{path}: this is a Parquet file or a workbook, and `format` is {form}")
    elif keys := [key for key in _OF_A_TABLE if getattr(source, key) != Layout.model_fields[key].default]:
        raise UserError(f"{path}: `{keys[0]}` needs a table's columns, and this is not a table")
    elif form == "lines":
        lines = enumerate(content.split("\n"), 1)
        yield from (SourceEntry(place(path, number), line) for number, line in lines if line.strip())
    else:
        for number, header, letters in fasta_entries(content, path):
            yield SourceEntry(place(path, number), letters, header)


def _format_of(content: bytes | str, source: PlacedSource) -> str:
    if isinstance(content, bytes):
        return "table"
    if is_fasta(content):
        return "fasta"
    first = re.match(r"(?i)\s*([ACGTUNRYSWKMBDHV]+) *(\n|$)", content)
    # A table of one column starts with its name, which may be `DNA`.
    return "lines" if first and first[1].lower() != source.sequence_column.lower() else "table"


def _required_column(table: InputTable, column: str, remedy: str) -> str:
    try:
        return table.column(column)
    except UserError as error:
        raise UserError(f"{error}. {remedy}") from None


def _table_entries(table: InputTable, source: PlacedSource) -> Iterator[SourceEntry]:
    sequence = _required_column(
        table, source.sequence_column, "Set `sequence_column`, or `format` if it is no table"
    )
    is_named = source.label_file or source.label_pattern
    label = ids = None
    if is_named:
        ids = table.column(source.id_column) if source.id_column else table.find("id")
    elif source.label is None and not source.label_cycle:
        label = _required_column(table, source.label_column, f"Set `label_column`, or {LABEL_HINT}")
    rows = table.rows
    for name, value in source.where.items():
        column = table.column(name)
        present = sorted({str(_label(row, column)) for row in rows})
        if not (rows := [row for row in rows if _label(row, column) == as_label(value)]):
            raise UserError(f"{table.path}: no row has {name} {value!r}; there are {', '.join(present):.300}")
    for row in rows:
        if label and source.label_cuts:
            written: str | None = str(bisect_right(source.label_cuts, row.number(label)))
        else:
            written = _label(row, label) if label else None
        yield SourceEntry(row.where, row.text(sequence), row.text(ids) if ids else None, written)


def _label(row: InputRow, column: str) -> str | None:
    return None if row.get(column) is None else row.label(column)
