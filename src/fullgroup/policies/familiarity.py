"""How much a prompt is like the training prompts, by its words, for a policy that has no embedding.

The training prompts are summed by their best entry, and only hashes of their n-grams are kept.
"""

import re
import zipfile
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from functools import lru_cache
from pathlib import Path
from typing import Any, Self
from zlib import crc32

import numpy as np
from scipy import sparse

from fullgroup.errors import UserError

FAMILIARITY_FILE = "familiarity.npz"
_MOST_GROUPS = 1024


@dataclass(frozen=True)
class Familiarity:
    hashes: np.ndarray
    """Of the training prompts' n-grams, in order."""
    idf: np.ndarray
    """For each of these, and last for any other."""
    groups: Any
    """[hashes, groups], sparse: the square root of each group's summed tf-idf vectors, at length 1."""

    @classmethod
    def fit(cls, prompts: Iterable[Any], entries: Sequence[object]) -> Self:
        """`entries` has each prompt's best."""
        grams = [_hashed(prompt) for prompt in prompts]
        hashes, columns, counts = np.unique(np.concatenate(grams), return_inverse=True, return_counts=True)
        idf = np.log((1 + len(grams)) / (1 + np.append(counts, 0))) + 1
        rows = np.repeat(np.arange(len(grams)), list(map(len, grams)))
        weights = idf[columns] / np.sqrt(np.bincount(rows, idf[columns] ** 2))[rows]
        place = {entry: at % _MOST_GROUPS for at, entry in enumerate(dict.fromkeys(entries))}
        group = np.array([place[entry] for entry in entries])[rows]
        shares = weights / np.bincount(group, weights)[group]
        summed = sparse.csr_array(
            (shares, (columns, group)), shape=(len(hashes), min(len(place), _MOST_GROUPS))
        )
        return cls(hashes, idf.astype(np.float32), summed.sqrt().astype(np.float32))

    def of(self, prompt: Any) -> float:
        """From 0 to 1. For the nearest group: its cosine to the prompt, times the share of it that it has."""
        grams = _hashed(prompt)
        is_known = np.isin(grams, self.hashes[(at := self.hashes.searchsorted(grams)) % len(self.hashes)])
        weights = self.idf[np.where(is_known, at, -1)]
        known, rows = weights[is_known] / np.linalg.norm(weights), self.groups[at[is_known]]
        return float(((known @ rows) * (known**2 @ rows.sign())).max())

    def write(self, folder: Path) -> None:
        arrays = {name: getattr(self.groups, name) for name in ("data", "indices", "indptr", "shape")}
        np.savez_compressed(folder / FAMILIARITY_FILE, hashes=self.hashes, idf=self.idf, **arrays)

    @classmethod
    def read(cls, path: Path) -> Self:
        try:
            with np.load(path, allow_pickle=False) as found:
                groups = sparse.csr_array((found["data"], found["indices"], found["indptr"]), found["shape"])
                groups.check_format()
                return cls(found["hashes"], found["idf"], groups)
        except (ValueError, KeyError, EOFError, zipfile.BadZipFile) as error:
            raise UserError(f"{path} is damaged: {error}") from None


def _hashed(prompt: Any) -> np.ndarray:
    """A text's or a chat's words and their runs of four characters, apart from a system message."""
    messages = [{"role": "user", "content": prompt}] if isinstance(prompt, str) else prompt
    own = [message for message in messages if message["role"] not in ("system", "developer")] or messages
    text = " ".join(str(message.get("content") or message.get("tool_calls") or "") for message in own).lower()
    words = re.findall(r"\w+", text) or [text]
    return np.array(sorted(frozenset().union(*map(_grams, words))), np.uint32)


@lru_cache(100_000)
def _grams(word: str) -> frozenset[int]:
    padded = f" {word} "
    runs = [padded[at : at + 4] for at in range(max(len(padded) - 3, 1))]
    # Chinese and Japanese have no spaces, and words of about two characters.
    runs += re.findall(r"(?=([\u3040-\u9fff]{2}))", word)
    return frozenset(crc32(text.encode(errors="replace")) for text in (word, *runs))
