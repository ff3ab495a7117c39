"""A task's records, read back as the rows that training and sweeps take."""

import json
from collections.abc import Iterator, Sequence
from itertools import pairwise
from pathlib import Path
from typing import Any

import pyarrow as pa

from fullgroup.errors import UserError
from fullgroup.store.records import Row, read_batches

JSON_COLUMNS = ("prompt", "tools", "chat_template_kwargs")
_MOST_REMEMBERED = 4096


def read_menus(menus: Path, *splits: str, rewards: Path | None = None) -> list[Row]:
    """Rows as FGPOTrainer takes them. The record `rewards` adds `rewards` and `propensities`."""
    return list(iter_menus(menus, *splits, rewards=rewards))


def iter_menus(menus: Path, *splits: str, rewards: Path | None = None) -> Iterator[Row]:
    """The same, one at a time. One job writes both records, in one order."""
    worth = _rows(rewards, splits, ["question_id", "split", "rewards", "propensities"]) if rewards else None
    for row in _rows(menus, splits):
        row |= {column: json.loads(row[column]) for column in JSON_COLUMNS if row.get(column)}
        if worth:
            if (own := next(worth, {})).get("question_id") != row["question_id"]:
                raise UserError(f"{menus} and {rewards} list different prompts; delete both, and run again")
            row |= {key: own.get(key) for key in ("rewards", "propensities")}
        yield row


def read_rewards(rewards: Path, *splits: str) -> list[Row]:
    return list(_rows(rewards, splits))


def _rows(record: Path, splits: Sequence[str], columns: Sequence[str] | None = None) -> Iterator[Row]:
    numbers: dict[bytes, list[Any]] = {}
    for batch in read_batches(record, columns, split=splits):
        cells = [
            _lists(column, numbers) if pa.types.is_list(column.type) else column.to_pylist()
            for column in batch.columns
        ]
        names = batch.schema.names
        yield from (dict(zip(names, row, strict=True)) for row in zip(*cells, strict=True))


def _lists(column: pa.ListArray, known: dict[bytes, list[Any]]) -> Iterator[list[Any] | None]:
    """Equal lists are one object: a task of labels has one menu, and one list of rewards for each label."""
    values = column.values
    if pa.types.is_string(values.type):
        values, known = values.dictionary_encode().indices, {}  # the codes hold for this batch only
    flat, nulls = values.to_numpy(zero_copy_only=False), column.is_null().to_pylist()
    for index, (start, end) in enumerate(pairwise(column.offsets.to_pylist())):
        if nulls[index]:
            yield None
            continue
        if (key := flat[start:end].tobytes()) not in known:
            if len(known) > _MOST_REMEMBERED:
                known.clear()
            known[key] = column[index].as_py()
        yield known[key]
