"""Immutable Parquet records, each with its format version and provenance."""

import hashlib
import json
from collections.abc import Collection, Iterable, Iterator, Mapping
from itertools import islice
from pathlib import Path
from typing import Any, TypeAlias

import pyarrow as pa
import pyarrow.parquet as pq

from fullgroup.errors import UserError
from fullgroup.store.atomic import atomic
from fullgroup.store.schemas import KINDS

FORMAT_VERSION = 1
_HEADER = b"fullgroup"
_ROWS_AT_ONCE = 4096

Row = dict[str, Any]
Rows: TypeAlias = Iterable[Mapping[str, Any]] | pa.Table


def as_table(kind: str, rows: Rows) -> pa.Table:
    """Columns that the rows leave out are null; a column that the kind lacks is a bug."""
    schema = KINDS[kind].schema
    if isinstance(rows, pa.Table):
        given = set(rows.column_names)
        columns = [rows[f.name] if f.name in given else pa.nulls(len(rows), f.type) for f in schema]
        table = pa.table(columns, names=schema.names).cast(schema)
    else:
        given, parts, remaining = set(), [schema.empty_table()], iter(rows)
        while listed := list(islice(remaining, _ROWS_AT_ONCE)):
            given.update(*listed)
            parts.append(pa.Table.from_pylist(listed, schema))
        table = pa.concat_tables(parts)
    if unknown := given - set(schema.names):
        raise KeyError(f"{kind} records have no column {sorted(unknown)}")
    return table


def write_record(path: Path, kind: str, rows: Rows, provenance: Mapping[str, Any]) -> None:
    table = as_table(kind, rows)
    header = {"format": FORMAT_VERSION, "kind": kind, "content": rows_digest(table), **provenance}
    table = table.replace_schema_metadata({_HEADER: json.dumps(header, sort_keys=True)})
    with atomic(path) as temporary:
        pq.write_table(table, temporary, compression="zstd", write_page_checksum=True)


def rows_digest(table: pa.Table) -> str:
    """Equal rows give an equal digest, whatever empty columns one release has and another lacks."""
    found = hashlib.sha256()
    for name in sorted(table.column_names):
        if table[name].null_count < len(table):
            # The text of `repr((name, values))`, without all the values in memory at once.
            for start in range(0, len(table), _ROWS_AT_ONCE):
                values = repr(table[name].slice(start, _ROWS_AT_ONCE).to_pylist())[1:-1]
                found.update((f", {values}" if start else f"({name!r}, [{values}").encode())
            found.update(b"])")
    return found.hexdigest()[:24]


def read_provenance(path: Path | str) -> dict[str, Any]:
    try:
        metadata = pq.read_schema(path).metadata or {}
    except FileNotFoundError:
        raise UserError(f"the record {path} is missing") from None
    except (OSError, pa.ArrowException) as error:
        raise UserError(f"the record {path} is damaged: {error}") from None
    if _HEADER not in metadata:
        raise UserError(f"{path} is not a fullgroup record")
    header: dict[str, Any] = json.loads(metadata[_HEADER])
    if header["format"] > FORMAT_VERSION:
        raise UserError(
            f"the record {path} has format {header['format']}, and this fullgroup reads up to "
            f"{FORMAT_VERSION}; upgrade fullgroup"
        )
    return header


def read_record(path: Path | str) -> pa.Table:
    read_provenance(path)
    try:
        return pq.ParquetFile(path, page_checksum_verification=True).read().replace_schema_metadata()
    except (OSError, pa.ArrowException) as error:
        raise UserError(f"the record {path} is damaged: {error}") from None


def read_batches(
    path: Path | str, columns: Collection[str] | None = None, **wanted: Collection[object]
) -> Iterator[pa.RecordBatch]:
    """In bounded memory: those of the `columns` that it has, of the rows with one of each `wanted` value."""
    import pyarrow.compute as pc

    read_provenance(path)
    try:
        record = pq.ParquetFile(path, page_checksum_verification=True, pre_buffer=False, buffer_size=1 << 20)
        held = [name for name in record.schema_arrow.names if columns is None or name in columns]
        for batch in record.iter_batches(_ROWS_AT_ONCE, columns=held, use_threads=False):
            for name, values in wanted.items():
                batch = batch.filter(pc.is_in(batch[name], pa.array(values, batch[name].type)))
            yield batch
    except (OSError, pa.ArrowException) as error:
        raise UserError(f"the record {path} is damaged: {error}") from None


def iter_rows(
    path: Path | str, columns: Collection[str] | None = None, **wanted: Collection[object]
) -> Iterator[Row]:
    return (row for batch in read_batches(path, columns, **wanted) for row in batch.to_pylist())


def read_rows(paths: Iterable[Path | str]) -> list[Row]:
    return [row for path in paths for row in read_record(path).to_pylist()]
