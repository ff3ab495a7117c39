"""A task's records, read back as the rows that training and sweeps take."""

import json
from collections.abc import Iterator
from typing import Any

import pyarrow.compute as pc

from fullgroup.pipeline.planned import PlannedJob
from fullgroup.store.records import read_record

JSON_COLUMNS = ("prompt", "tools", "chat_template_kwargs")
_ROWS_AT_ONCE = 4096


def read_menus(job: PlannedJob, *splits: str) -> list[dict[str, Any]]:
    """Rows as FGPOTrainer takes them; with `rewards` and `propensities`, if those are an input of the job."""
    rows = [
        row | {column: json.loads(row[column]) for column in JSON_COLUMNS if row.get(column)}
        for row in _rows(job, "menus", "candidates", splits)
    ]
    if "rewards" not in job.inputs:
        return rows
    worth = {row["question_id"]: row for row in read_rewards(job, *splits)}
    return [
        row | {key: worth[row["question_id"]].get(key) for key in ("rewards", "propensities")} for row in rows
    ]


def read_rewards(job: PlannedJob, *splits: str) -> list[dict[str, Any]]:
    return list(_rows(job, "rewards", "rewards", splits))


def _rows(job: PlannedJob, kind: str, repeated: str, splits: tuple[str, ...]) -> Iterator[dict[str, Any]]:
    """Equal lists in the column `repeated` are one object, since a task of labels has one menu."""
    lists: dict[tuple[object, ...], list[object]] = {}
    for path in job.inputs[kind]:
        table = read_record(path)
        for batch in table.filter(pc.field("split").isin(splits)).to_batches(_ROWS_AT_ONCE):
            for row in batch.to_pylist():
                yield row | {repeated: lists.setdefault(tuple(row[repeated]), row[repeated])}
