"""Each prompt's embedding, computed once: the cache, and the record `embeddings`."""

import base64
import logging
from collections.abc import Iterable, Iterator, Sequence
from pathlib import Path

import numpy as np

from fullgroup.models.encoders.encoder import Encoder, embed_tokens
from fullgroup.models.encoders.spec import EncoderSpec
from fullgroup.models.hub.handle import ModelHandle
from fullgroup.progress import progress_bar
from fullgroup.store.fingerprint import digest
from fullgroup.store.records import Row, read_record
from fullgroup.store.workspace import Workspace

log = logging.getLogger(__name__)

_TEXTS_AT_ONCE = 1024


def embedding_rows(texts: Iterable[str], model: ModelHandle, workspace: Workspace) -> Iterator[Row]:
    """One for each distinct text. The model is loaded only if the cache lacks some."""
    spec, by_key = EncoderSpec.of(model.folder, model.settings), {digest(text): text for text in texts}
    identity = {"revision": model.revision, "dtype": model.settings.dtype, **spec.model_dump()}
    with workspace.answers("engine.encoder", identity, model.require_unchanged) as cache:
        missing = sorted((key for key in by_key if key not in cache), key=lambda key: len(by_key[key]))
        log.info("embedding %d of %d prompts; the rest are in the cache", len(missing), len(by_key))
        if missing:
            with model.reading():
                encoder = Encoder(model.folder, spec, model.settings.dtype)
            with progress_bar("embedding", len(missing), "prompt") as bar:
                for start in range(0, len(missing), _TEXTS_AT_ONCE):
                    keys = missing[start : start + _TEXTS_AT_ONCE]
                    tokens = encoder.tokenizer([by_key[key] for key in keys])
                    vectors = embed_tokens(encoder.backend, [own.ids for own in tokens]).astype("<f4")
                    for key, (ids, is_cut), vector in zip(keys, tokens, vectors, strict=True):
                        cache[key] = [base64.b64encode(vector.tobytes()).decode(), len(ids), is_cut]
                    bar.update(len(keys))
                    cache.save_if_due()
    for key in sorted(by_key):
        encoded, length, is_cut = cache[key]
        yield {"text": key, "embedding": base64.b64decode(encoded), "tokens": length, "cut": is_cut}


class Embeddings:
    """A record of them, looked up by text."""

    def __init__(self, record: Path) -> None:
        table = read_record(record)
        self._places = {key: at for at, key in enumerate(table["text"].to_pylist())}
        self._vectors = np.frombuffer(b"".join(table["embedding"].to_pylist()), "<f4").reshape(len(table), -1)
        self._tokens, self.cut = table["tokens"].to_numpy(), table["cut"].to_pylist()

    def embed(self, texts: Sequence[str]) -> np.ndarray:
        return self._vectors[[self._places[digest(text)] for text in texts]]

    def tokens(self, texts: Sequence[str]) -> np.ndarray:
        return self._tokens[[self._places[digest(text)] for text in texts]]
