"""A table's rows, from its SQL and the records."""

import re
import tempfile
from pathlib import Path

import duckdb

from fullgroup.analysis.catalog import TABLES
from fullgroup.analysis.conditions import mark_unlike
from fullgroup.analysis.database import named_query
from fullgroup.analysis.own_tables import own_csv
from fullgroup.analysis.settings import TableSettings
from fullgroup.analysis.sources import runnable, shared_files, statements, without_errors
from fullgroup.errors import UserError
from fullgroup.store.fingerprint import digest
from fullgroup.store.records import Row, write_record


def table_rows(settings: TableSettings, records: dict[str, list[str]]) -> list[Row]:
    """`records` has paths by kind."""
    table = TABLES[settings.name].sql
    _require_as_planned(statements(table), settings)
    _, rows = _query(runnable(table.file), records, settings)
    if "unlike" in table.columns:
        mark_unlike(rows, records)
    if table.inference:
        from fullgroup.analysis import inference  # SciPy is slow to import

        getattr(inference, table.inference)(rows, settings.stats)
    elif rows and (missing := [column for column in table.columns if column not in rows[0]]):
        raise UserError(f"{table.file}.sql gives no column {missing[0]}, which {settings.name} declares")
    return [{column: row.get(column) for column in table.columns} for row in rows]


def own_table(settings: TableSettings, records: dict[str, list[str]]) -> str:
    """A user's table as CSV."""
    assert settings.own
    _require_as_planned(without_errors(shared := shared_files(settings.own.shared)), settings)
    try:
        return own_csv(*_query([*shared, settings.own.query], records, settings), settings.stats)
    except duckdb.PermissionException:
        cause = "it may read the study's records, and no other file"
    except (duckdb.Error, UserError) as error:
        cause = " ".join(re.split(r"\n\s*LINE \d", str(error))[0].split())
    raise UserError(f"config key tables.{settings.name}: {cause}")


def try_own_table(settings: TableSettings, kinds: set[str]) -> None:
    """On empty records, so that a mistake shows before the study is run."""
    assert settings.own
    sql = f"FROM ({settings.own.query.rstrip('; ')}) LIMIT 0"
    empty = {"own": settings.own.model_copy(update={"query": sql}), "rewards": []}
    kinds = kinds | ({"episode_rewards"} if settings.rewards else set())
    own_table(settings.model_copy(update=empty), {kind: [] for kind in kinds})


def _require_as_planned(texts: list[str], settings: TableSettings) -> None:
    if digest(texts) != settings.sql:
        raise UserError("the table's SQL changed after the run was planned; start snakemake again")


def _query(
    sql: list[str], records: dict[str, list[str]], settings: TableSettings
) -> tuple[list[str], list[Row]]:
    if not settings.rewards:
        return named_query(sql, records, settings.context)

    from fullgroup.analysis.episode_rewards import episode_rewards

    with tempfile.TemporaryDirectory(prefix="fullgroup-") as folder:
        path = Path(folder, "rewards.parquet")
        write_record(path, "episode_rewards", episode_rewards(records["episodes"], settings.rewards), {})
        scored = {"episode_rewards": [str(path), *records.get("episode_rewards", [])]}
        return named_query(sql, records | scored, settings.context)
