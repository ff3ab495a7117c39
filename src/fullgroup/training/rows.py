"""The rows of whatever holds them: a list, a table, a `datasets` object or a stream."""

from collections.abc import Iterable, Iterator, Mapping, Sequence, Sized
from itertools import chain, count, cycle, islice
from pathlib import Path
from typing import Any

import torch

from fullgroup.errors import UserError
from fullgroup.store.records import Row

LOOK_AHEAD = 1_000
"""A stream that ends within this many rows is trained on as a list is."""
LONGEST_STREAM = 1_000_000
"""Where all rows are needed, a longer stream is taken for an endless one."""


def named_sets(dataset: Any) -> dict[str, Any] | None:
    """The parts of a `DatasetDict` or of a dict of data sets. None for others, such as a dict of columns."""
    is_named = isinstance(dataset, Mapping) and not {"prompt", "candidates"} & dataset.keys()
    return dict(dataset) if is_named else None


def training_rows(dataset: Any, has_max_steps: bool) -> "Sequence[Row] | Stream":
    if (splits := named_sets(dataset)) is not None:
        if "train" not in splits and len(splits) != 1:
            raise UserError(f"train_dataset has no split 'train' and no column 'prompt', only {list(splits)}")
        dataset = splits["train"] if "train" in splits else next(iter(splits.values()))
    if not (_is_stream(dataset) and has_max_steps):
        return all_rows(dataset, "set max_steps")
    rest = _read(dataset)
    first = list(islice(rest, LOOK_AHEAD + 1))
    return all_rows(first) if len(first) <= LOOK_AHEAD else Stream(dataset, first, rest)


def all_rows(dataset: Any, remedy: str = "take a part of it") -> Sequence[Row]:
    if _is_stream(dataset):
        dataset = list(islice(_read(dataset), LONGEST_STREAM + 1))
        if len(dataset) > LONGEST_STREAM:
            raise UserError(
                f"the stream has not ended after {LONGEST_STREAM:,} rows; {remedy}, or give list(stream)"
            )
    if not len(rows := _table_rows(dataset)):
        raise UserError("the data set has no rows")
    return rows


class Stream:
    """Rows in the stream's own order, read when an update needs them. At its end it starts again."""

    def __init__(self, source: Any, first: list[Row], rest: Iterator[Row]) -> None:
        self._source, self._first = source, first
        started = chain(first, rest)
        # A generator gives its rows only once, so `cycle` keeps them.
        self._rows: Iterator[Row] = (
            cycle(started) if isinstance(source, Iterator) else chain(started, self._epochs(1))
        )
        self._position = 0
        self._batch: dict[int, Row] = {}

    def first(self, size: int) -> Sequence[Row]:
        return all_rows(self._first[:size])

    def row(self, index: int, batch_size: int) -> Row:
        """The rows of one batch may be asked for in any order."""
        if index not in self._batch:
            start = index - index % batch_size
            if start < self._position:  # train() is called again, and a generator can only go on
                is_generator = isinstance(self._source, Iterator)
                self._rows, self._position = (self._rows, start) if is_generator else (self._epochs(0), 0)
            rows = islice(self._rows, start - self._position, start - self._position + batch_size)
            self._batch, self._position = dict(enumerate(rows, start)), start + batch_size
        return _as_row(self._batch[index], index)

    def _epochs(self, first: int) -> Iterator[Row]:
        for epoch in count(first):
            if hasattr(self._source, "set_epoch"):
                self._source.set_epoch(epoch)
            rows = _read(self._source)
            if (row := next(rows, None)) is None:
                raise UserError("the stream has ended, and gives no rows when read again; lower max_steps")
            yield from chain([row], rows)


def _is_stream(dataset: Any) -> bool:
    is_unsized = not isinstance(dataset, Sized) and (isinstance(dataset, Iterable) or callable(dataset))
    return is_unsized or isinstance(dataset, torch.utils.data.IterableDataset)


def _read(stream: Any) -> Iterator[Row]:
    return iter(stream if isinstance(stream, Iterable) else stream())


def _table_rows(table: Any) -> Sequence[Row]:
    if isinstance(table, str | Path) or not hasattr(table, "__len__"):
        raise UserError(f"expected a data set, such as datasets.load_dataset gives, got {table!r:.60}")
    if hasattr(table, "with_format"):
        # It stays on disk. An array format would round the rewards, or turn each row into a table.
        return table if table.format["type"] == "custom" else table.with_format(None)
    if hasattr(table, "iloc") and hasattr(table, "columns"):
        return table.to_dict("records")
    for method in ("to_pylist", "to_dicts"):  # Arrow, Polars
        if hasattr(table, method):
            return getattr(table, method)()
    if isinstance(table, Mapping):
        return _column_rows(table)
    rows = table if isinstance(table, Iterable) else (table[index] for index in range(len(table)))
    return [_as_row(row, index) for index, row in enumerate(rows)]


def _column_rows(columns: Mapping[str, Any]) -> list[Row]:
    sizes = {
        name: len(cells) if isinstance(cells, Sized) and not isinstance(cells, str | Mapping) else None
        for name, cells in columns.items()
    }
    if None in sizes.values() or len(set(sizes.values())) != 1:
        raise UserError(
            f"a dict of columns needs lists of one length, got {sizes}; put a single row in a list"
        )
    return [dict(zip(columns, cells, strict=True)) for cells in zip(*columns.values(), strict=True)]


def _as_row(row: Any, index: int) -> Row:
    if names := getattr(getattr(row, "dtype", None), "names", None):
        return {name: row[name] for name in names}
    if not hasattr(row, "keys"):
        raise UserError(f"row {index}: expected a dict of columns, got {row!r:.60}")
    return row if isinstance(row, dict) else dict(row)
