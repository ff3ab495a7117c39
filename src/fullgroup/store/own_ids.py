"""The ids in a user's file may name customers, so a pack has their digests. Restoring puts the ids back."""

from collections.abc import Callable, Collection, Iterable, Iterator
from functools import cache
from pathlib import Path

import pyarrow as pa

from fullgroup.errors import UserError
from fullgroup.store.fingerprint import digest
from fullgroup.store.records import iter_rows, read_batches, read_provenance, write_batches
from fullgroup.store.schemas import KINDS

_HIDDEN = "hidden_ids"
"""In a packed record's provenance: the suites whose ids are digests."""


def suites_with_own_ids(records: Iterable[Path]) -> set[str]:
    """The jobs that read a user's file name its suite under `own_ids`."""
    return {suite for path in records if (suite := read_provenance(path).get("own_ids"))}


def hidden_suites(record: Path) -> list[str]:
    return list(read_provenance(record).get(_HIDDEN, ()))


def hide_ids(record: Path, suites: Collection[str]) -> None:
    """Rewrites the record, if it has rows of these suites."""
    header = read_provenance(record)
    if not suites or "question_id" not in KINDS[header["kind"]].schema.names:
        return
    held = {
        suite for batch in read_batches(record, ["suite"]) for suite in batch["suite"].unique().to_pylist()
    }
    if hidden := sorted(held.intersection(suites)):
        write_batches(record, _renamed(record, hidden, cache(_digest)), header | {_HIDDEN: hidden})


def ids_by_digest(records: Iterable[Path]) -> dict[str, str]:
    """From records of menus or questions."""
    rows = (row for path in records for row in iter_rows(path, ["suite", "question_id"]))
    return {_digest(row["suite"], row["question_id"]): row["question_id"] for row in rows}


def reveal_ids(record: Path, ids: dict[str, str]) -> None:
    """Rewrites a copy of a packed record as it was before `hide_ids`."""

    def own(suite: str, hidden: str) -> str:
        if hidden not in ids:
            raise UserError(f"the pack has prompts of {suite} that its file does not have")
        return ids[hidden]

    header = read_provenance(record)
    if hidden := header.pop(_HIDDEN, None):
        write_batches(record, _renamed(record, hidden, own), header)


def _digest(suite: str, name: str) -> str:
    return digest([suite, name])


def _renamed(record: Path, suites: list[str], rename: Callable[[str, str], str]) -> Iterator[pa.RecordBatch]:
    for batch in read_batches(record):
        pairs = zip(batch["suite"].to_pylist(), batch["question_id"].to_pylist(), strict=True)
        names = [rename(suite, name) if suite in suites else name for suite, name in pairs]
        yield batch.set_column(batch.schema.get_field_index("question_id"), "question_id", pa.array(names))
