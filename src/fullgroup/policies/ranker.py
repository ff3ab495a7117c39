"""What `Policy` asks of any loaded policy, and how its folder is found. Imports no torch."""

from collections.abc import Iterator, Mapping, Sequence
from pathlib import Path
from typing import Any, NamedTuple, Protocol

import numpy as np

from fullgroup.errors import UserError
from fullgroup.models.prompts.conversation import plain
from fullgroup.policies.calibration import tempered
from fullgroup.policies.policy_file import POLICY_FILE, PolicyFile


class Scored(NamedTuple):
    log_q: np.ndarray
    """For each of the row's candidates, in their order, as it was trained."""
    familiarity: float | None = None
    """How much the prompt is like the training prompts. Without one, the prompt's n-grams tell."""
    candidates: list[str] | None = None
    """The policy's own, for a row that has none."""


class Ranker(Protocol):
    def scores(self, rows: Sequence[Mapping[str, Any]]) -> Iterator[Scored]:
        """For rows of `prompt` and `candidates`, in the format of training. Threads may share it."""


class Ranked(NamedTuple):
    candidate: Any
    """A text, or messages if it was given so."""
    probability: float


def best_first(candidates: Any, log_q: np.ndarray, temperature: float = 1.0) -> list[Ranked]:
    if np.isnan(log_q).any():
        raise UserError("the model's scores are not numbers; if its dtype is float16, try another")
    entries, q = plain(candidates), tempered(log_q, temperature).tolist()
    return [Ranked(entries[at], q[at]) for at in np.argsort(-log_q, kind="stable").tolist()]


def file_of(source: str | Path, name: str, options: Mapping[str, Any]) -> Path | None:
    """A file of a folder or of a hub id. `options` are those of transformers' `from_pretrained`."""
    if Path(source).is_dir():
        return path if (path := Path(source, options.get("subfolder") or "", name)).is_file() else None
    from fullgroup.models.hub.pretrained import find_file, hub_options

    return find_file(str(source), name, **hub_options(options))


def saved_policy(source: str | Path, options: Mapping[str, Any]) -> PolicyFile | None:
    found = file_of(source, POLICY_FILE, options)
    return PolicyFile.read(found) if found else None


def whole_folder(source: str | Path, options: Mapping[str, Any]) -> Path:
    """The folder, or a download of the hub id."""
    if not Path(source).is_dir():
        from huggingface_hub import snapshot_download

        hub = {
            key: options[key]
            for key in ("revision", "token", "cache_dir", "local_files_only")
            if key in options
        }
        source = snapshot_download(str(source), **hub)
    return Path(source, options.get("subfolder") or "")
