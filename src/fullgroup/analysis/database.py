"""An in-memory DuckDB that holds one job's declared records, and nothing else."""

import re
import tempfile
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from typing import Any

import duckdb
import pyarrow as pa
import pyarrow.parquet as pq

from fullgroup.errors import UserError
from fullgroup.store.columns import FLAG, INT, INTS, REAL, REALS, TEXT, TEXTS
from fullgroup.store.records import Row, read_provenance
from fullgroup.store.schemas import KINDS, LATER_COLUMNS

# On one thread, floats are summed in one order, so that a table is the same to the byte on every run.
_SETTINGS = {"threads": "1", "memory_limit": "2GB", "autoinstall_known_extensions": "false"}
_SQL_TYPES = {INT: "BIGINT", REAL: "DOUBLE", FLAG: "BOOLEAN", TEXT: "VARCHAR"}
_SQL_TYPES |= {TEXTS: "VARCHAR[]", INTS: "BIGINT[]", REALS: "DOUBLE[]"}
_REFUSAL = "Invalid Input Error: "


def query(
    statements: Sequence[str], records: Mapping[str, Sequence[str]], context: Mapping[str, Sequence[Row]]
) -> list[Row]:
    """The last statement's rows. `records` has paths by kind, and `context` small tables of settings."""
    return named_query(statements, records, context)[1]


def named_query(
    statements: Sequence[str], records: Mapping[str, Sequence[str]], context: Mapping[str, Sequence[Row]]
) -> tuple[list[str], list[Row]]:
    """With the columns' names. The statements can reach no file but the records: a pack brings SQL too."""
    words = set(re.findall(r"\w+", " ".join(statements)))
    with _connect() as database:
        for name, rows in context.items():
            database.execute(f"CREATE TABLE {name} AS {_values(rows)}")
        if "clusters" in words and "clusters" not in records:
            database.execute("CREATE TABLE clusters (suite VARCHAR, question_id VARCHAR, cluster BIGINT)")
        for kind, paths in records.items():
            _attach(database, kind, paths, [_verify(path, kind, words) for path in paths])
            _reject_duplicates(database, kind, paths)
        files = [one for paths in records.values() for path in paths for one in (path, _exact(path))]
        database.execute(f"SET allowed_paths = {_literal(files)}")
        database.execute("SET enable_external_access = false; SET lock_configuration = true")
        try:
            for statement in statements:
                database.execute(statement)
            names = [column[0] for column in database.description]
            return names, [dict(zip(names, row, strict=True)) for row in database.fetchall()]
        except duckdb.InvalidInputException as error:  # raised by `error(...)` in the SQL
            raise UserError(str(error).rpartition(_REFUSAL)[2]) from None


@contextmanager
def _connect() -> Iterator[duckdb.DuckDBPyConnection]:
    with (
        tempfile.TemporaryDirectory(prefix="fullgroup-") as spill,
        duckdb.connect(config={**_SETTINGS, "temp_directory": spill}) as database,
    ):
        database.execute("SET enable_progress_bar = false")
        yield database


def _verify(path: str, kind: str, words: set[str]) -> tuple[str, ...]:
    """The record's columns. Reads those that the query uses, since DuckDB checks no page checksums."""
    if (found := read_provenance(path)["kind"]) != kind:
        raise UserError(f"the record {path} holds {found}, not {kind}")
    used = [name for name in KINDS[kind].schema.names if name in words or name in KINDS[kind].key]
    try:
        record = pq.ParquetFile(path, page_checksum_verification=True, read_dictionary=KINDS[kind].key)
        held = record.schema_arrow.names
        if missing := set(used) - {*held, *LATER_COLUMNS.get(kind, ())}:
            raise UserError(f"the record {path} has no column {min(missing)!r}")
        for _ in record.iter_batches(columns=[name for name in used if name in held], use_threads=False):
            pass
    except (OSError, pa.ArrowException) as error:
        raise UserError(f"the record {path} is damaged: {error}") from None
    return tuple(held)


def _scan(paths: Sequence[str], options: str = "") -> str:
    return f"read_parquet({_literal(list(map(_exact, paths)))}, hive_partitioning = false{options})"


def _exact(path: str) -> str:
    """DuckDB reads a path as a glob."""
    return re.sub(r"[*?[]", r"[\g<0>]", path)


def _attach(
    database: duckdb.DuckDBPyConnection, kind: str, paths: Sequence[str], layouts: Sequence[tuple[str, ...]]
) -> None:
    schema = KINDS[kind].schema
    if not paths:
        database.register(kind, schema.empty_table())
        return
    absent = [name for name in LATER_COLUMNS.get(kind, ()) if not any(name in held for held in layouts)]
    nulls = "".join(f", NULL::{_SQL_TYPES[schema.field(name).type]} AS {name}" for name in absent)
    scan = _scan(paths, f", union_by_name = {len(set(layouts)) > 1}")
    database.execute(f'CREATE VIEW "{kind}" AS SELECT *{nulls} FROM {scan}')


def _reject_duplicates(database: duckdb.DuckDBPyConnection, kind: str, paths: Sequence[str]) -> None:
    key = ", ".join(f'"{column}"' for column in KINDS[kind].key)
    if database.execute(f'SELECT count(*) - count(DISTINCT hash({key})) FROM "{kind}"').fetchall() == [(0,)]:
        return
    twice = database.execute(
        f"SELECT list(DISTINCT filename ORDER BY filename), {key} FROM {_scan(paths, ', filename = true')} "
        f"GROUP BY {key} HAVING count(*) > 1 ORDER BY {key} LIMIT 1"
    ).fetchall()
    for files, *values in twice:
        row = ", ".join(f"{name}={value!r}" for name, value in zip(KINDS[kind].key, values, strict=True))
        raise UserError(f"duplicate {kind} row ({row}) in {' and '.join(files)}")


def _values(rows: Sequence[Row]) -> str:
    """Rows as SQL text: handing DuckDB Python objects would make it import pandas."""
    names = list(rows[0])
    tuples = ", ".join(f"({', '.join(_literal(row[name]) for name in names)})" for row in rows)
    header = ", ".join(f'"{name}"' for name in names)
    return f"FROM (VALUES {tuples}) AS given({header})"


def _literal(value: Any) -> str:
    if isinstance(value, str):
        return "'" + value.replace("'", "''") + "'"
    if isinstance(value, list):
        return f"[{', '.join(map(_literal, value))}]"
    if isinstance(value, float):
        return f"'{value!r}'::DOUBLE"
    return "NULL" if value is None else str(value)
