"""A head with its encoder, as `Policy` asks it."""

import re
import warnings
from collections.abc import Iterator, Mapping, Sequence
from pathlib import Path
from threading import Lock
from typing import Any

import numpy as np

from fullgroup.errors import UserError, suggest
from fullgroup.models.encoders.encoder import Encoder
from fullgroup.models.encoders.text import prompt_text
from fullgroup.models.hub.download import require_intact
from fullgroup.policies.encoding import naming_row
from fullgroup.policies.head_files import LinearHead
from fullgroup.policies.ranker import Scored
from fullgroup.policies.tool_logits import leading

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
        is_of_tools = self.head.about.most_tools is not None
        for row, index in reversed(menus.values()):
            with naming_row(row, index):
                (self._slots if is_of_tools else self._check)(row["candidates"])
        for first in range(0, len(rows), _PROMPTS_AT_ONCE):
            part = rows[first : first + _PROMPTS_AT_ONCE]
            texts = [prompt_text(row["prompt"], self.head.about.reads_system) for row in part]
            with self._lock:
                vectors = self.encoder.embed(texts)
            if is_of_tools:
                yield from map(self._of_tools, part, vectors)
            else:
                yield from self.head.scores(part, vectors, self._temperature)

    def _of_tools(self, row: Mapping[str, Any], vector: np.ndarray) -> Scored:
        """A row without candidates gets the likeliest subsets, and q is renormalised on those."""
        logits = (self.head.weight @ vector + self.head.bias).astype(float) / self._temperature
        subsets = self._slots(row["candidates"]) or leading(logits, self.head.about.most_tools or 0)
        own = None if row["candidates"] else [",".join(map(str, slots)) for slots in subsets]
        sums = np.array([logits[slots].sum() for slots in subsets])
        return Scored(sums - np.logaddexp.reduce(sums), float(self.head.familiarity(vector)), own)

    def _slots(self, candidates: Sequence[Any] | None) -> list[list[int]]:
        """The tools that each candidate names."""
        tools, most, found = len(self.head.about.entries), self.head.about.most_tools or 0, []
        for candidate in candidates or ():
            named = re.fullmatch(r"(?:<answer>)?((?:\d\d?, ?)*\d\d?)?(?:</answer>)?", str(candidate))
            found.append(sorted({int(slot) for slot in named[1].split(",")}) if named and named[1] else [])
            if not named or len(found[-1]) > most or max(found[-1], default=0) >= tools:
                raise UserError(
                    f"this selector's candidates are up to {most} numbers from 0 to {tools - 1}, as in "
                    f"'0,1', and not {candidate!r:.60}"
                )
        return found

    def _check(self, candidates: Sequence[Any]) -> None:
        places = self.head.places(candidates)
        if places.min() < 0:
            unknown = candidates[int(places.argmin())]
            cause = f"a head cannot score {unknown!r:.60}, which no training row had"
            if places.max() < 0:
                raise UserError(f"{cause}; {suggest(str(unknown), self.head.about.entries)}")
            warnings.warn(f"{cause}, so it is never chosen", stacklevel=2)
