import errno
import json

import pyarrow as pa
import pyarrow.parquet as pq
import pytest
from hypothesis import given
from hypothesis import strategies as st

from fullgroup.errors import UserError
from fullgroup.store.atomic import atomic, write_text
from fullgroup.store.cache import AnswerCache
from fullgroup.store.interrupts import SaveClock
from fullgroup.store.records import (
    FORMAT_VERSION,
    read_provenance,
    read_record,
    read_rows,
    rows_digest,
    write_record,
)

ROW = {"suite": "s", "split": "dev", "question_id": "q", "rewards": [0.5]}
ROW |= {"costs": [2.0], "propensities": None, "candidates": ["a"]}


@given(st.lists(st.tuples(st.text(), st.lists(st.floats(allow_nan=False)))))
def test_rows_and_provenance_come_back_unchanged(tmp_path_factory, values):
    path = tmp_path_factory.mktemp("records") / "r.parquet"
    rows = [ROW | {"question_id": name, "rewards": rewards} for name, rewards in values]
    write_record(path, "rewards", rows, {"settings": {"a": 1}})
    assert read_rows([path]) == rows
    expected = {"format": FORMAT_VERSION, "kind": "rewards", "settings": {"a": 1}}
    assert read_provenance(path) == expected | {"content": rows_digest(read_record(path))}


def test_a_missing_damaged_foreign_or_newer_record_is_named(tmp_path):
    path = tmp_path / "r.parquet"
    with pytest.raises(UserError, match="r.parquet is missing"):
        read_record(path)
    write_record(path, "rewards", [ROW | {"question_id": str(n), "rewards": [n / 7]} for n in range(999)], {})
    whole = path.read_bytes()
    for damaged in (whole[:-20], whole[:900] + bytes([whole[900] ^ 1]) + whole[901:]):
        path.write_bytes(damaged)
        with pytest.raises(UserError, match="r.parquet is damaged"):
            read_record(path)
    pq.write_table(pa.table({"a": [1]}), path)
    with pytest.raises(UserError, match="not a fullgroup record"):
        read_record(path)
    pq.write_table(pa.table({"a": [1]}, metadata={"fullgroup": json.dumps({"format": 99})}), path)
    with pytest.raises(UserError, match="has format 99"):
        read_record(path)


def test_a_failed_write_leaves_the_old_file_and_nothing_else(tmp_path):
    write_text(tmp_path / "file", "old")
    with pytest.raises(UserError, match="the disk is full"), atomic(tmp_path / "file") as temporary:
        temporary.write_text("ne")
        raise OSError(errno.ENOSPC, "No space left on device")
    assert {path.name: path.read_text() for path in tmp_path.iterdir()} == {"file": "old"}


def test_the_cache_computes_each_key_once_and_keeps_its_work_after_an_error(tmp_path):
    computed = []

    def squares(items, identity="model"):
        with AnswerCache(tmp_path, identity, SaveClock(10)) as cache:
            found = cache.fetch(
                items, str, lambda missing: computed.extend(missing) or [n * n for n in missing]
            )
            if 13 in items:
                raise RuntimeError
            return found

    with pytest.raises(RuntimeError):
        squares([2, 13, 2])
    assert squares([3, 2]) == [9, 4]
    assert computed == [2, 13, 3]
    squares([2], "another model")
    assert computed == [2, 13, 3, 2]


def test_the_cache_saves_on_its_clock_and_ignores_a_damaged_batch(tmp_path):
    never_closed = AnswerCache(tmp_path, "model", SaveClock(1e-9))
    never_closed.fetch(["a"], str, list)
    (first,) = tmp_path.glob("*/*.parquet")
    never_closed.fetch(["b"], str, list)
    first.write_bytes(first.read_bytes()[:40])
    again = AnswerCache(tmp_path, "model", SaveClock(10))
    assert "a" not in again and again["b"] == "b"
