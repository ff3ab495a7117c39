"""What describes a kind of record: its columns, and those that identify a row."""

from collections.abc import Sequence
from dataclasses import dataclass

import pyarrow as pa

TEXT, INT, REAL, FLAG = pa.string(), pa.int64(), pa.float64(), pa.bool_()
BYTES = pa.binary()
TEXTS, INTS, REALS = pa.list_(TEXT), pa.list_(INT), pa.list_(REAL)


@dataclass(frozen=True)
class Kind:
    schema: pa.Schema
    key: tuple[str, ...]


def kind(key: dict[str, pa.DataType], **values: pa.DataType) -> Kind:
    return Kind(pa.schema(key | values), tuple(key))


def shared_lists(cells: Sequence[Sequence[object] | None], of: pa.DataType) -> pa.Array:
    """A column that holds each list once, where many rows have the very same one."""
    distinct = {id(cell): cell for cell in cells}
    if len(distinct) > len(cells) / 2 or None in distinct.values():
        return pa.array(cells, of)
    places = {key: place for place, key in enumerate(distinct)}
    indices = pa.array([places[id(cell)] for cell in cells], pa.int32())
    return pa.DictionaryArray.from_arrays(indices, pa.array(list(distinct.values()), of))
