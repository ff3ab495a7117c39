"""Immutable Parquet records, each with its format version and provenance."""

import hashlib
import json
from collections.abc import Collection, Iterable, Iterator, Mapping
from itertools import chain, islice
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
        typed = [one if _is_shared(one) else one.cast(f.type) for one, f in zip(columns, schema, strict=True)]
        table = pa.table(typed, names=schema.names)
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
    write_batches(path, _row_groups(table), header)


def write_batches(
    path: Path, batches: Iterable[pa.Table | pa.RecordBatch], header: Mapping[str, Any]
) -> None:
    """`header` is as `read_provenance` gives it. There is at least one batch."""
    remaining = iter(batches)
    first = next(remaining)
    schema = first.schema.with_metadata({_HEADER: json.dumps(header, sort_keys=True)})
    with (
        atomic(path) as temporary,
        pq.ParquetWriter(temporary, schema, compression="zstd", write_page_checksum=True) as writer,
    ):
        for batch in chain([first], remaining):
            writer.write(batch)


def _is_shared(column: pa.ChunkedArray | pa.Array) -> bool:
    """Whether it is of `shared_lists`."""
    return pa.types.is_dictionary(column.type) and pa.types.is_list(column.type.value_type)


def _row_groups(table: pa.Table) -> Iterator[pa.Table]:
    """Shared lists are written out for a few rows at a time."""
    if not any(map(_is_shared, table.columns)):
        yield table
        return
    for batch in table.to_batches(_ROWS_AT_ONCE):
        columns = [one.dictionary_decode() if _is_shared(one) else one for one in batch.columns]
        yield pa.table(columns, names=table.column_names)


def rows_digest(table: pa.Table) -> str:
    """Equal rows give an equal digest, whatever empty columns one release has and another lacks.

    `shown` is left out: it only counts calls, and outcomes that gain it must not train their arms again.
    """
    found = hashlib.sha256()
    for name in sorted({*table.column_names} - {"shown"}):
        if table[name].null_count < len(table):
            # The text of `repr((name, values))`, without all the values in memory at once.
            for index, values in enumerate(_written(table[name])):
                found.update(b", " if index else f"({name!r}, [".encode())
                found.update(values)
            found.update(b"])")
    return found.hexdigest()[:24]


def _written(column: pa.ChunkedArray) -> Iterator[bytes]:
    """The `repr` of its values, one or several at a time."""
    if _is_shared(column):
        for chunk in column.chunks:
            texts = [repr(value).encode() for value in chunk.dictionary.to_pylist()]
            yield from map(texts.__getitem__, chunk.indices.to_pylist())
    else:
        for start in range(0, len(column), _ROWS_AT_ONCE):
            yield repr(column.slice(start, _ROWS_AT_ONCE).to_pylist())[1:-1].encode()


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
