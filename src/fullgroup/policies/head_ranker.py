"""A head with its encoder, as `Policy` asks it."""

import warnings
from collections.abc import Iterator, Mapping, Sequence
from pathlib import Path
from threading import Lock
from typing import Any

from fullgroup.errors import UserError, suggest
from fullgroup.models.encoders.encoder import Encoder
from fullgroup.models.encoders.text import prompt_text
from fullgroup.models.hub.download import require_intact
from fullgroup.policies.encoding import naming_row
from fullgroup.policies.head_files import LinearHead
from fullgroup.policies.ranker import Scored

_PROMPTS_AT_ONCE = 2048


class HeadRanker:
    def __init__(self, folder: Path, temperature: float, options: Mapping[str, Any]) -> None:
        """Of `options`, `dtype` and `trust_remote_code` count. No folder's code runs unless they say so."""
        self.head, self._temperature, self._lock = LinearHead.read(folder), temperature, Lock()
        require_intact(folder)
        trusted = {"trust_remote_code": bool(options.get("trust_remote_code"))}
        dtype = str(options.get("dtype") or "auto").removeprefix("torch.")
        self.encoder = Encoder(folder, self.head.about.encoder.model_copy(update=trusted), dtype)

    def scores(self, rows: Sequence[Mapping[str, Any]]) -> Iterator[Scored]:
        menus = {id(row["candidates"]): (row, index) for index, row in reversed(list(enumerate(rows)))}
        for row, index in reversed(menus.values()):
            with naming_row(row, index):
                self._check(row["candidates"])
        for first in range(0, len(rows), _PROMPTS_AT_ONCE):
            part = rows[first : first + _PROMPTS_AT_ONCE]
            texts = [prompt_text(row["prompt"], self.head.about.reads_system) for row in part]
            with self._lock:
                vectors = self.encoder.embed(texts)
            yield from self.head.scores(part, vectors, self._temperature)

    def _check(self, candidates: Sequence[Any]) -> None:
        places = self.head.places(candidates)
        if places.min() < 0:
            unknown = candidates[places.argmin()]
            cause = f"a head cannot score {unknown!r:.60}, which no training row had"
            if places.max() < 0:
                raise UserError(f"{cause}; {suggest(str(unknown), self.head.about.entries)}")
            warnings.warn(f"{cause}, so it is never chosen", stacklevel=2)
