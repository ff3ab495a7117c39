"""A text's tokens, cut at the encoder's limit. Training and serving both get them here."""

from collections.abc import Sequence
from pathlib import Path
from typing import NamedTuple

from tokenizers import Tokenizer

from fullgroup.errors import UserError
from fullgroup.models.encoders.onnx_bert import is_plain_bert
from fullgroup.models.encoders.spec import EncoderSpec, read_json


class Tokens(NamedTuple):
    ids: list[int]
    is_cut: bool


class TextTokenizer:
    def __init__(self, folder: Path, spec: EncoderSpec) -> None:
        self._folder, self._spec, self._slow = folder, spec, None
        self._size = read_json(folder / "config.json").get("vocab_size")
        if is_plain_bert(folder):
            self.backend: Tokenizer | None = Tokenizer.from_file(str(folder / "tokenizer.json"))
        else:
            from transformers import AutoTokenizer

            options = {"local_files_only": True, "trust_remote_code": spec.trust_remote_code}
            loaded = AutoTokenizer.from_pretrained(folder, truncation_side="right", **options)
            if len(loaded) <= len(set(loaded.all_special_ids)):
                raise UserError(f"{folder} has no vocabulary; copy the tokenizer's files into it")
            self.backend, self._slow = getattr(loaded, "backend_tokenizer", None), loaded
        if self.backend:
            self.backend.no_padding()
            self.backend.enable_truncation(spec.max_tokens)

    def __call__(self, texts: Sequence[str]) -> list[Tokens]:
        found = [self._tokens(self._spec.prefix + text) for text in texts]
        for text, (ids, _) in zip(texts, found, strict=True):
            if not ids:
                raise UserError(f"the prompt {text!r:.60} has no tokens")
            if self._size and max(ids) >= self._size:
                raise UserError(
                    f"the tokenizer of {self._folder} gives the id {max(ids):,}, and the model has only "
                    f"{self._size:,} tokens; the two do not belong together"
                )
        return found

    def _tokens(self, text: str) -> Tokens:
        if self.backend:
            encoded = self.backend.encode(text)
            return Tokens(encoded.ids, bool(encoded.overflowing))
        assert self._slow is not None
        limit = self._spec.max_tokens
        ids, longer = (self._slow(text, truncation=True, max_length=n).input_ids for n in (limit, limit + 1))
        return Tokens(ids, len(longer) > limit)
