"""The job that builds one table."""

import tempfile
from pathlib import Path

from pydantic import BaseModel, JsonValue

from fullgroup.analysis import formats
from fullgroup.analysis.database import query
from fullgroup.analysis.lookup import declared_table
from fullgroup.analysis.sources import runnable, statements
from fullgroup.config.dining import RewardFormula
from fullgroup.config.stats import Stats
from fullgroup.errors import UserError
from fullgroup.pipeline.planned import PlannedJob
from fullgroup.store.atomic import write_text
from fullgroup.store.fingerprint import digest
from fullgroup.store.records import Row, write_record


class TableSettings(BaseModel):
    name: str
    sql: str
    """The digest of the table's `statements`."""
    context: dict[str, list[dict[str, JsonValue]]]
    stats: Stats
    rewards: list[RewardFormula] = []
    """The built-in rewards to score episodes by."""


def build_table(job: PlannedJob) -> None:
    settings = TableSettings.model_validate(job.settings)
    table, confidence = declared_table(settings.name), settings.stats.confidence
    if digest(statements(table)) != settings.sql:
        raise UserError("the table's SQL changed after the run was planned; start snakemake again")
    rows = _query(runnable(table.file), job.inputs | job.runtime.get("packed", {}), settings)
    if table.inference:
        from fullgroup.analysis import inference

        getattr(inference, table.inference)(rows, settings.stats)
    elif rows and (missing := [column for column in table.columns if column not in rows[0]]):
        raise UserError(f"{table.file}.sql gives no column {missing[0]}, which {settings.name} declares")
    rows = [{column: row.get(column) for column in table.columns} for row in rows]
    write_text(Path(job.outputs["md"]), formats.markdown(table.columns, rows, confidence))
    write_text(Path(job.outputs["tex"]), formats.latex(table.columns, rows, confidence))
    write_text(Path(job.outputs["csv"]), formats.csv_text(table.columns, rows))


def _query(sql: list[str], records: dict[str, list[str]], settings: TableSettings) -> list[Row]:
    if not settings.rewards:
        return query(sql, records, settings.context)

    from fullgroup.analysis.episode_rewards import episode_rewards

    with tempfile.TemporaryDirectory(prefix="fullgroup-") as folder:
        path = Path(folder, "rewards.parquet")
        write_record(path, "episode_rewards", episode_rewards(records["episodes"], settings.rewards), {})
        records["episode_rewards"] = [str(path), *records.get("episode_rewards", [])]
        return query(sql, records, settings.context)
