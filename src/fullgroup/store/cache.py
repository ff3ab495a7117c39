"""Results cached by content, in immutable batch files that each have one writer."""

import json
import logging
import uuid
from collections.abc import Callable, Sequence
from pathlib import Path
from typing import Any, TypeVar

import pyarrow as pa
import pyarrow.parquet as pq

from fullgroup.store.atomic import atomic
from fullgroup.store.fingerprint import digest
from fullgroup.store.interrupts import SaveClock

log = logging.getLogger(__name__)

T = TypeVar("T")


class AnswerCache:
    """JSON values by key, for one `identity`: all that shapes an answer apart from its key.

    Use it in a `with` block, which saves what is pending even after an error. Answers under the `earlier`
    identities are read too. `verify` raises, before a save, if the identity has stopped being true.
    """

    def __init__(
        self,
        root: Path,
        identity: Any,
        clock: SaveClock,
        earlier: Sequence[Any] = (),
        verify: Callable[[], None] = lambda: None,
    ) -> None:
        self._folder = root / digest(identity)
        self._clock, self._verify = clock, verify
        self._known: dict[str, str] = {}
        self._pending: dict[str, str] = {}
        for folder in [*(root / digest(one) for one in earlier), self._folder]:
            for batch in sorted(folder.glob("*.parquet")):
                self._read(batch)

    def _read(self, batch: Path) -> None:
        try:
            table = pq.ParquetFile(batch, page_checksum_verification=True).read()
            self._known.update(zip(table["key"].to_pylist(), table["value"].to_pylist(), strict=True))
        except (OSError, pa.ArrowException) as error:
            log.warning("ignoring the damaged cache file %s: %s", batch, error)

    def __enter__(self) -> "AnswerCache":
        return self

    def __exit__(self, *_: object) -> None:
        self.flush()

    def __contains__(self, key: str) -> bool:
        return key in self._known

    def __getitem__(self, key: str) -> Any:
        return json.loads(self._known[key])

    def __setitem__(self, key: str, value: Any) -> None:
        self._known[key] = self._pending[key] = json.dumps(value)

    def fetch(
        self, items: Sequence[T], key: Callable[[T], str], compute: Callable[[list[T]], Sequence[Any]]
    ) -> list[Any]:
        """Each item's value. Those not yet known are computed in one call, each distinct key once."""
        keys = [key(item) for item in items]
        missing = {key: item for key, item in zip(keys, items, strict=True) if key not in self}
        if missing:
            for name, value in zip(missing, compute(list(missing.values())), strict=True):
                self[name] = value
        self.save_if_due()
        return [self[key] for key in keys]

    def save_if_due(self) -> None:
        if self._clock.due():
            self.flush()
            self._clock.saved()

    def flush(self) -> None:
        if self._pending:
            self._verify()
            table = pa.table({"key": list(self._pending), "value": list(self._pending.values())})
            with atomic(self._folder / f"{uuid.uuid4().hex}.parquet") as temporary:
                pq.write_table(table, temporary, compression="zstd", write_page_checksum=True)
            self._pending.clear()
