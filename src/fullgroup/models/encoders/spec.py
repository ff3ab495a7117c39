"""How a model turns a text into one vector, as its own files say. Imports no torch."""

import json
import math
import re
from pathlib import Path
from typing import Any, Literal, Self, get_args

import numpy as np
from pydantic import BaseModel
from safetensors import safe_open

from fullgroup.config.models import Model
from fullgroup.errors import UserError
from fullgroup.models.hub.files import POOLING, local_files

Pooling = Literal["mean", "cls", "lasttoken", "max", "weightedmean"]
POOLING_FLAGS = {
    "mean": "pooling_mode_mean_tokens",
    "cls": "pooling_mode_cls_token",
    "lasttoken": "pooling_mode_lasttoken",
    "max": "pooling_mode_max_tokens",
    "weightedmean": "pooling_mode_weightedmean_tokens",
}
_USUAL_LIMIT, _NO_LIMIT = 512, 10**9
# Their positions start after the padding token's.
_OFFSET_POSITIONS = ("roberta", "xlm-roberta", "camembert", "mpnet", "longformer")
# Only its model card says that E5 needs a prefix.
_E5 = re.compile(r"(?<![a-z0-9])e5[-_](small|base|large)(?!.*instruct)", re.IGNORECASE)


class EncoderSpec(BaseModel, frozen=True):
    pooling: Pooling = "mean"
    prefix: str = ""
    max_tokens: int = _USUAL_LIMIT
    """A longer text loses its end. Special tokens and the prefix count."""
    trust_remote_code: bool = False

    @classmethod
    def of(cls, folder: Path, model: Model) -> Self:
        return cls(
            pooling=_pooling(folder),
            prefix=_prefix(folder, model.source) if model.prefix is None else model.prefix,
            max_tokens=_limit(folder, model),
            trust_remote_code=model.trust_remote_code,
        )


def read_json(path: Path) -> Any:
    """An empty dict where there is no such file."""
    try:
        return json.loads(path.read_bytes()) if path.is_file() else {}
    except ValueError as error:
        raise UserError(f"{path} is damaged: {error}") from None


def first_position(config: dict[str, Any]) -> int:
    return config.get("pad_token_id", 1) + 1 if config.get("model_type") in _OFFSET_POSITIONS else 0


def count_parameters(folder: Path) -> int:
    """Those that multiply a token: all but the tables of embeddings. Of a PyTorch file, about all."""
    count = 0
    for file in (folder / name for name in local_files(folder)):
        if file.suffix == ".safetensors":
            with safe_open(file, "numpy") as weights:
                names = [name for name in list(weights.keys()) if not re.search("embed|wte|wpe|shared", name)]
                count += sum(math.prod(weights.get_slice(name).get_shape()) for name in names)
        elif file.suffix == ".bin":
            count += file.stat().st_size // 4
    return count


def pool(hidden: Any, lengths: list[int], pooling: Pooling, library: Any = np) -> Any:
    """From [texts, tokens, size], padded on the right, to [texts, size]. `library` is numpy or torch."""
    places, ends = np.arange(1, hidden.shape[1] + 1), np.array(lengths)[:, None]
    read = {"cls": places == np.ones_like(ends), "lasttoken": places == ends}.get(pooling, places <= ends)
    weights = read * (places if pooling == "weightedmean" else 1)
    shares = library.asarray((weights / weights.sum(1)[:, None]).astype(np.float32), device=hidden.device)
    if pooling == "max":
        return library.amax(library.where(shares[..., None] > 0, hidden, -np.inf), 1)
    return (shares[:, None] @ hidden)[:, 0]


def _pooling(folder: Path) -> Any:
    """The mean, unless the model names one other way."""
    given = read_json(folder / POOLING)
    named = [mode for mode, flag in POOLING_FLAGS.items() if given.get(flag)] or given.get("pooling_mode", [])
    modes = [named] if isinstance(named, str) else named
    return modes[0] if len(modes) == 1 and modes[0] in get_args(Pooling) else "mean"


def _prefix(folder: Path, source: str) -> str:
    given = read_json(folder / "config_sentence_transformers.json")
    prompts = given.get("prompts") or {}
    for name in (given.get("default_prompt_name"), "classification", "Classification"):
        if prompts.get(name):
            return prompts[name]
    names = (Path(source).name, read_json(folder / "config.json").get("_name_or_path", ""))
    is_e5 = any(map(_E5.search, names))
    return "query: " if is_e5 or prompts.get("query") == "query: " else ""


def _limit(folder: Path, model: Model) -> int:
    config = read_json(folder / "config.json")
    text = config.get("text_config") or config
    positions = max(text.get("max_position_embeddings") or text.get("n_positions") or 0, 0) or _NO_LIMIT
    positions -= first_position(text) * (positions < _NO_LIMIT)
    if model.max_tokens:
        if model.max_tokens > positions:
            raise UserError(
                f"max_tokens is {model.max_tokens:,}, and {model.source} reads only {positions:,}"
            )
        return model.max_tokens
    own = read_json(folder / "sentence_bert_config.json").get("max_seq_length")
    own = own or read_json(folder / "tokenizer_config.json").get("model_max_length")
    limit = min(own or _NO_LIMIT, positions)
    return int(limit) if limit < _NO_LIMIT else _USUAL_LIMIT
