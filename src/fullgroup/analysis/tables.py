"""A table's rows, from its SQL and the records."""

import tempfile
from pathlib import Path

from fullgroup.analysis.catalog import TABLES
from fullgroup.analysis.conditions import mark_unlike
from fullgroup.analysis.database import query
from fullgroup.analysis.settings import TableSettings
from fullgroup.analysis.sources import runnable, statements
from fullgroup.errors import UserError
from fullgroup.store.fingerprint import digest
from fullgroup.store.records import Row, write_record


def table_rows(settings: TableSettings, records: dict[str, list[str]]) -> list[Row]:
    """`records` has paths by kind."""
    table = TABLES[settings.name].sql
    if digest(statements(table)) != settings.sql:
        raise UserError("the table's SQL changed after the run was planned; start snakemake again")
    rows = _query(runnable(table.file), records, settings)
    if "unlike" in table.columns:
        mark_unlike(rows, records)
    if table.inference:
        from fullgroup.analysis import inference  # SciPy is slow to import

        getattr(inference, table.inference)(rows, settings.stats)
    elif rows and (missing := [column for column in table.columns if column not in rows[0]]):
        raise UserError(f"{table.file}.sql gives no column {missing[0]}, which {settings.name} declares")
    return [{column: row.get(column) for column in table.columns} for row in rows]


def _query(sql: list[str], records: dict[str, list[str]], settings: TableSettings) -> list[Row]:
    if not settings.rewards:
        return query(sql, records, settings.context)

    from fullgroup.analysis.episode_rewards import episode_rewards

    with tempfile.TemporaryDirectory(prefix="fullgroup-") as folder:
        path = Path(folder, "rewards.parquet")
        write_record(path, "episode_rewards", episode_rewards(records["episodes"], settings.rewards), {})
        scored = {"episode_rewards": [str(path), *records.get("episode_rewards", [])]}
        return query(sql, records | scored, settings.context)
