"""Embeds texts with whatever runs this model fastest on this machine."""

from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import Protocol

import numpy as np

from fullgroup.errors import UserError
from fullgroup.models.encoders.onnx_bert import OnnxBert, is_plain_bert
from fullgroup.models.encoders.spec import EncoderSpec
from fullgroup.models.encoders.tokens import TextTokenizer
from fullgroup.models.hub.devices import driver_version


class Backend(Protocol):
    pads: bool
    tokens_at_once: int

    def embed(self, tokens: Sequence[Sequence[int]]) -> np.ndarray: ...


class Encoder:
    def __init__(self, folder: Path, spec: EncoderSpec, dtype: str = "auto") -> None:
        self.tokenizer = TextTokenizer(folder, spec)
        if dtype in ("auto", "float32") and is_plain_bert(folder) and not _has_gpu():
            self.backend: Backend = OnnxBert(folder, spec.pooling)
        else:
            from fullgroup.models.encoders.torch_encoder import TorchEncoder

            self.backend = TorchEncoder(folder, spec, dtype)

    def embed(self, texts: Sequence[str]) -> np.ndarray:
        return embed_tokens(self.backend, [tokens.ids for tokens in self.tokenizer(texts)])


def embed_tokens(backend: Backend, tokens: Sequence[Sequence[int]]) -> np.ndarray:
    """[texts, size], in the texts' order."""
    batches = list(like_lengths(tokens, backend.tokens_at_once, backend.pads))
    found = np.concatenate([backend.embed([tokens[at] for at in batch]) for batch in batches])
    if not np.isfinite(found).all():
        raise UserError("the encoder's embeddings are not numbers; if its dtype is float16, try another")
    return found[np.argsort(np.concatenate(batches))]


def like_lengths(tokens: Sequence[Sequence[int]], budget: int, pads: bool = True) -> Iterator[list[int]]:
    """The texts' places in batches of up to `budget` tokens, padding included."""
    batch: list[int] = []
    for at in sorted(range(len(tokens)), key=lambda at: len(tokens[at])):
        length = len(tokens[at])
        if batch and ((len(batch) + 1) * length > budget or (not pads and length > len(tokens[batch[0]]))):
            yield batch
            batch = []
        batch.append(at)
    yield batch


def _has_gpu() -> bool:
    if driver_version() is None:
        return False
    import torch

    return torch.cuda.is_available()
