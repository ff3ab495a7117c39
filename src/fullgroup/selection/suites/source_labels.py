"""Reads sequences' labels from FASTA headers, or from a second file."""

import re
from collections.abc import Sequence
from pathlib import Path

from fullgroup.config.suites import LabelFile
from fullgroup.errors import UserError
from fullgroup.readers.tables import as_label, parse_table, read_content

Named = tuple[str, str | None]
"""Where a sequence is, and its FASTA header or its id."""

LABEL_HINT = "set `label` for the whole source, `label_pattern` for a FASTA header, or `label_file`"
# How a header ends that describes its sequence, as those of GenBank, Ensembl, UCSC and bedtools do.
_DESCRIPTION = re.compile(
    r"(?i)\s(?:sequence|genome|cds|[mrt]?rna|c?dna|gene|protein|region|bp|\S*[\d|)\].]\S*:\S+|\S+=\S*|\S+[.)\]]"
    r"|(?:chr|chromosome|clone|contig|scaffold|variant|isoform|isolate|segment|strain|exon)\s+\S+)$"
)


def by_pattern(named: Sequence[Named], pattern: str) -> list[str]:
    labels = []
    for where, header in named:
        if header is None:
            raise UserError(f"{where}: `label_pattern` reads FASTA headers, or a table's `id_column`")
        found = re.search(pattern, header)
        if not found or not (label := found[min(found.re.groups, 1)]):
            raise UserError(f"{where}: `label_pattern` finds no label in {header!r:.80}")
        labels.append(as_label(label))
    return labels


def by_last_word(named: Sequence[Named], are_listed: bool) -> list[str]:
    """Unless the family lists its labels, last words that cannot be labels are refused."""
    headers = [str(header).split() for _, header in named]
    for (where, header), words in zip(named, headers, strict=True):
        if len(words) < 2 or (not are_listed and len(words) > 2 and _DESCRIPTION.search(str(header))):
            raise UserError(f"{where}: there is no label in the header {header!r:.80}; {LABEL_HINT}")
    labels = [words[-1] for words in headers]
    if not are_listed and len(set(labels)) > max(len(labels) / 2, 2):
        raise UserError(
            f"{named[0][0]}: there is no label in these headers: last words such as {labels[0]!r:.40} "
            f"hardly repeat; {LABEL_HINT}"
        )
    return labels


def from_file(named: Sequence[Named], path: Path, file: LabelFile) -> list[str]:
    """By id if the file has a column of ids, and else in the sequences' order."""
    content = read_content(path, file)
    lines = [line.strip() for line in content.strip().split("\n")] if isinstance(content, str) else []
    if lines and not (file.header or file.delimiter) and not re.search(r"[,;\t|{]", "".join(lines)):
        labels = lines[lines[0].strip('"').lower() == file.label_column.lower() :]
        return _in_order([label.strip('"') for label in labels], named, path)
    table = parse_table(content, path, (file.id_column, file.label_column), file)
    column = table.column(file.label_column)
    if len(table.columns) == 1:
        return _in_order([row.label(column) for row in table], named, path)
    if (ids := table.find(file.id_column)) is None:
        raise UserError(
            f"{path}: set `label_file.id_column` to the one of {table.columns!r:.200} with the ids"
        )
    table.require_unique(ids)
    rows, labels = {row.text(ids).removeprefix(">"): row for row in table}, []
    for where, header in named:
        if not header:
            raise UserError(
                f"{where}: {path} gives labels by id, and this sequence has none; set `id_column`"
            )
        if (row := rows.get(header) or rows.get(header.split()[0])) is None:
            raise UserError(f"{where}: {path} has no label for {header.split()[0]!r:.60}")
        labels.append(row.label(column))
    return labels


def _in_order(labels: list[str], named: Sequence[Named], path: Path) -> list[str]:
    if len(labels) != len(named) or not all(labels):
        raise UserError(
            f"{path}: without ids, each of the {len(named):,} sequences needs a line, and there are "
            f"{sum(map(bool, labels)):,} labels on {len(labels):,} lines"
        )
    return list(map(as_label, labels))
