"""A task's records, read back as the rows that training and sweeps take."""

import json
from collections.abc import Iterator
from pathlib import Path

import pyarrow.compute as pc

from fullgroup.store.records import Row, read_record

JSON_COLUMNS = ("prompt", "tools", "chat_template_kwargs")
_ROWS_AT_ONCE = 4096


def read_menus(menus: Path, *splits: str, rewards: Path | None = None) -> list[Row]:
    """Rows as FGPOTrainer takes them. The record `rewards` adds `rewards` and `propensities`."""
    rows = [
        row | {column: json.loads(row[column]) for column in JSON_COLUMNS if row.get(column)}
        for row in _rows(menus, "candidates", splits)
    ]
    if rewards is None:
        return rows
    worth = {row["question_id"]: row for row in read_rewards(rewards, *splits)}
    return [
        row | {key: worth[row["question_id"]].get(key) for key in ("rewards", "propensities")} for row in rows
    ]


def read_rewards(rewards: Path, *splits: str) -> list[Row]:
    return list(_rows(rewards, "rewards", splits))


def _rows(record: Path, repeated: str, splits: tuple[str, ...]) -> Iterator[Row]:
    """Equal lists in the column `repeated` are one object, since a task of labels has one menu."""
    lists: dict[tuple[object, ...], list[object]] = {}
    for batch in read_record(record).filter(pc.field("split").isin(splits)).to_batches(_ROWS_AT_ONCE):
        for row in batch.to_pylist():
            yield row | {repeated: lists.setdefault(tuple(row[repeated]), row[repeated])}
