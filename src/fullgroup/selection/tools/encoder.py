"""Sequences as the mean of a Hugging Face encoder's last hidden states."""

import base64
import logging
from collections.abc import Iterator, Sequence
from functools import cached_property
from typing import Any

import numpy as np
import torch
from transformers import AutoModel, AutoTokenizer
from transformers.utils import logging as transformers_logging

from fullgroup.errors import UserError
from fullgroup.models.hub.handle import ModelHandle
from fullgroup.models.hub.loading import resolve_dtype
from fullgroup.models.hub.nucleotide_transformer import is_nucleotide_transformer, load_nucleotide_transformer
from fullgroup.progress import progress_bar
from fullgroup.store.fingerprint import digest
from fullgroup.store.workspace import Workspace

log = logging.getLogger(__name__)

SEQUENCES_BETWEEN_SAVES = 64


class CachedEncoder:
    """Embeddings come from the cache, and the model is loaded only for those that are missing."""

    def __init__(self, model: ModelHandle, workspace: Workspace) -> None:
        self._handle, self._token_budget = model, workspace.compute.token_budget
        dtype = resolve_dtype(model.settings.dtype)
        self._cache = workspace.answers("tool.encoder", ["embeddings", model.revision, str(dtype)])

    @cached_property
    def _encoder(self) -> "Encoder":
        return Encoder(self._handle)

    def embed(self, sequences: Sequence[str]) -> np.ndarray:
        """[sequence, hidden]"""
        distinct = sorted(set(sequences), key=lambda sequence: (len(sequence), sequence))
        if len(distinct) <= SEQUENCES_BETWEEN_SAVES:
            # Saved on the clock only: a file for each small call would use up an inode quota.
            self._cache.fetch(distinct, digest, self._compute)
        else:
            with self._cache, progress_bar("embedding", len(distinct), "sequence") as bar:
                for start in range(0, len(distinct), SEQUENCES_BETWEEN_SAVES):
                    batch = distinct[start : start + SEQUENCES_BETWEEN_SAVES]
                    bar.update(len(self._cache.fetch(batch, digest, self._compute)))
        rows = [np.frombuffer(base64.b64decode(self._cache[digest(text)]), "<f4") for text in sequences]
        return np.stack(rows) if rows else np.empty((0, 0), np.float32)

    def _compute(self, sequences: list[str]) -> list[str]:
        vectors = self._encoder.embed(sequences, self._token_budget)
        return [base64.b64encode(vector.astype("<f4").tobytes()).decode() for vector in vectors]


class Encoder:
    def __init__(self, handle: ModelHandle) -> None:
        self._name = handle.settings.source
        self.tokenizer, model = _load(handle)
        self.model = model.to("cuda" if torch.cuda.is_available() else "cpu").eval()
        # RoBERTa and ESM start counting positions at two.
        positions = getattr(model.config, "max_position_embeddings", None)
        self.context = min(self.tokenizer.model_max_length, positions - 2 if positions else float("inf"))
        self._told = False

    @torch.inference_mode()
    def embed(self, sequences: Sequence[str], token_budget: int) -> np.ndarray:
        """The mean is over all tokens but padding. A sequence beyond the context is read in pieces."""
        pieces = [(index, ids) for index, sequence in enumerate(sequences) for ids in self._pieces(sequence)]
        totals: list[Any] = [0.0] * len(sequences)
        counts = np.zeros(len(sequences))
        for batch in _batches(pieces, token_budget):
            rows = [torch.tensor(ids) for _, ids in batch]
            ids = torch.nn.utils.rnn.pad_sequence(rows, True, self.tokenizer.pad_token_id or 0)
            mask = torch.arange(ids.shape[1]) < torch.tensor([len(row) for row in rows])[:, None]
            device = self.model.device
            states = self.model(input_ids=ids.to(device), attention_mask=mask.long().to(device))[0]
            for (index, piece), row in zip(batch, states, strict=True):
                totals[index] += row[: len(piece)].float().sum(0).cpu().numpy()
                counts[index] += len(piece)
        means = np.stack(totals) / counts[:, None]
        if not np.isfinite(means).all():
            raise UserError(f"{self._name} gave values that are not finite; set its dtype to float32")
        return means

    def _pieces(self, sequence: str) -> Iterator[list[int]]:
        ids = self.tokenizer(sequence, truncation=False, padding=False, verbose=False)["input_ids"]
        unknown = self.tokenizer.unk_token_id
        if unknown is not None and ids.count(unknown) > sequence.count("N"):
            raise UserError(
                f"the tokenizer of {self._name} cannot read {sequence[:30]}...; use an encoder of DNA"
            )
        if len(ids) <= self.context:
            yield ids
            return
        if not self._told:
            log.info(
                "sequences beyond the encoder's %d tokens are read in pieces, and averaged", self.context
            )
            self._told = True
        yield from self._pieces(sequence[: len(sequence) // 2])
        yield from self._pieces(sequence[len(sequence) // 2 :])


def _batches(pieces: list[tuple[int, list[int]]], budget: int) -> Iterator[list[tuple[int, list[int]]]]:
    """Longest first, each batch within the budget once it is padded."""
    pieces = sorted(pieces, key=lambda piece: -len(piece[1]))
    while pieces:
        size = max(1, budget // len(pieces[0][1]))
        yield pieces[:size]
        pieces = pieces[size:]


def _load(handle: ModelHandle) -> tuple[Any, Any]:
    transformers_logging.disable_progress_bar()
    options = {"dtype": resolve_dtype(handle.settings.dtype), "output_loading_info": True}
    if is_nucleotide_transformer(handle.folder):
        tokenizer, (model, report) = load_nucleotide_transformer(handle.folder, **options)
    else:
        source = {"local_files_only": True, "trust_remote_code": handle.settings.trust_remote_code}
        tokenizer = AutoTokenizer.from_pretrained(handle.folder, **source)
        model, report = AutoModel.from_pretrained(handle.folder, **source, **options)
    # Transformers fills what a checkpoint lacks with random weights. These parts are unused, or constants.
    harmless = ("pooler.", "contact_head.", "inv_freq")
    if missing := sorted(key for key in report["missing_keys"] if not any(part in key for part in harmless)):
        raise UserError(f"{handle.settings.source} lacks {len(missing)} of its weights, such as {missing[0]}")
    return tokenizer, model
