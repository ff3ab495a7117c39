"""A trained head, and its folder: the encoder's own files, `head.json` and the head's weights. No torch."""

import os
import shutil
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import Any, Self

import numpy as np
from pydantic import BaseModel, Field, JsonValue, ValidationError
from safetensors import SafetensorError
from safetensors.numpy import load_file, save

from fullgroup.errors import UserError
from fullgroup.models.encoders.spec import EncoderSpec
from fullgroup.models.hub.files import WEIGHTS, local_files
from fullgroup.models.hub.handle import ModelHandle
from fullgroup.policies.ranker import Scored

HEAD_FILE = "head.json"
# vLLM takes every safetensors file at the top of a folder for the encoder's.
HEAD_WEIGHTS = "head/weights.safetensors"
# They describe the encoder without the head.
_LEFT_OUT = ("modules.json", "sentence_bert_config.json", "config_sentence_transformers.json")


class HeadFile(BaseModel):
    entries: list[str]
    """In the order of the logits."""
    encoder: EncoderSpec
    reads_system: bool
    base: dict[str, str] = {}
    """The source and revision of the encoder that training started from."""
    picked: dict[str, JsonValue] = {}
    """What dev chose."""
    most_tools: int | None = Field(None, exclude_if=lambda most: most is None)
    """Set where the entries are tools, of which it takes up to this many whose logits are above 0."""


@dataclass(frozen=True)
class LinearHead:
    about: HeadFile
    weight: np.ndarray
    """[entries, size], for embeddings as the encoder gives them."""
    bias: np.ndarray
    means: np.ndarray
    """[entries, size]: the direction of the mean embedding of the training prompts that choose each."""

    @classmethod
    def read(cls, folder: Path) -> Self:
        try:
            about = HeadFile.model_validate_json((folder / HEAD_FILE).read_bytes())
            stored = load_file(folder / HEAD_WEIGHTS)
            return cls(about, stored["weight"], stored["bias"], stored["means"])
        except (OSError, ValidationError, SafetensorError, KeyError) as error:
            raise UserError(f"{folder} lacks a whole {HEAD_FILE} or {HEAD_WEIGHTS}: {error!s:.200}") from None

    def write(self, folder: Path) -> None:
        (folder / HEAD_WEIGHTS).parent.mkdir(parents=True, exist_ok=True)
        (folder / HEAD_FILE).write_text(self.about.model_dump_json(indent=2) + "\n", encoding="utf-8")
        arrays = {
            name: np.ascontiguousarray(getattr(self, name), np.float32)
            for name in ("weight", "bias", "means")
        }
        (folder / HEAD_WEIGHTS).write_bytes(save(arrays))

    @cached_property
    def _places(self) -> dict[str, int]:
        return {entry: at for at, entry in enumerate(self.about.entries)}

    def places(self, candidates: Sequence[Any]) -> np.ndarray:
        """Each candidate's row of the weights, or -1 for one that no training row had."""
        return np.array([self._places.get(one, -1) if isinstance(one, str) else -1 for one in candidates])

    def scores(
        self, rows: Sequence[Mapping[str, Any]], vectors: np.ndarray, temperature: float = 1
    ) -> Iterator[Scored]:
        """On each row's `candidates`. Where none of them is known, q is uniform."""
        menus = {id(row["candidates"]): row["candidates"] for row in rows}
        known = {key: self.places(menu) for key, menu in menus.items()}
        for row, vector, direction in zip(rows, vectors, directions(vectors), strict=True):
            places = known[id(row["candidates"])]
            logits = (self.weight @ vector + self.bias).astype(np.float64)[places] / temperature
            logits[places < 0] = -np.inf if places.max() >= 0 else 0
            logits -= logits.max()
            cosine = float(self.means[places[logits.argmax()]] @ direction)
            yield Scored(logits - np.log(np.exp(logits).sum()), cosine)

    def familiarity(self, vectors: np.ndarray) -> np.ndarray:
        """For a head of tools: the cosine to the nearest tool's mean."""
        return (directions(vectors) @ self.means.T).max(-1)


def directions(vectors: np.ndarray) -> np.ndarray:
    return vectors / np.maximum(np.linalg.norm(vectors, axis=-1, keepdims=True), 1e-30)


def add_encoder(base: ModelHandle, folder: Path, weights: bool = True) -> None:
    """The folder then loads anywhere. A download never changes, so its weights are linked if they can be."""
    with base.reading():
        for name in local_files(base.folder):
            is_weights = name.endswith((".safetensors", ".bin")) or name.startswith(WEIGHTS)
            if "/" in name or name in _LEFT_OUT or (is_weights and not weights) or (folder / name).exists():
                continue
            if not (is_weights and base.origin == "hub" and _linked(base.folder / name, folder / name)):
                shutil.copyfile(base.folder / name, folder / name)


def _linked(source: Path, target: Path) -> bool:
    try:
        os.link(source, target)
    except OSError:
        return False
    return True
