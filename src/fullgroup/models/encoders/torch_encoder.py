"""Any encoder or decoder of transformers as an encoder, on a GPU where there is one."""

from collections.abc import Sequence
from pathlib import Path
from typing import Any

import numpy as np
import torch
from torch import Tensor
from transformers import AutoModel
from transformers.utils import logging as transformers_logging

from fullgroup.errors import UserError
from fullgroup.models.encoders.spec import EncoderSpec, pool
from fullgroup.models.hub.files import local_files
from fullgroup.models.hub.loading import resolve_dtype

_LARGE_BYTES = 2**31


class TorchEncoder:
    pads = True

    def __init__(self, folder: Path, spec: EncoderSpec, dtype: str = "auto") -> None:
        """`auto` keeps a small model in float32 on a GPU too, so that it agrees with a CPU that serves it."""
        is_small = sum((folder / name).stat().st_size for name in local_files(folder)) < _LARGE_BYTES
        on_gpu = torch.cuda.is_available()
        self.tokens_at_once, self._pooling = 16384 if on_gpu else 1024, spec.pooling
        self.model = _load(
            folder, spec, torch.float32 if is_small and dtype == "auto" else resolve_dtype(dtype)
        )
        self.model.to("cuda" if on_gpu else "cpu").eval()
        self.body = self.model.get_encoder() if self.model.config.is_encoder_decoder else self.model

    def __call__(self, tokens: Sequence[Sequence[int]]) -> Tensor:
        """Differentiable, and in float32."""
        lengths, device = list(map(len, tokens)), self.model.device
        padding = getattr(self.model.config, "pad_token_id", None) or 0
        ids = torch.tensor([[*own, *[padding] * (max(lengths) - len(own))] for own in tokens], device=device)
        mask = torch.arange(max(lengths), device=device) < torch.tensor(lengths, device=device)[:, None]
        hidden = self.body(input_ids=ids, attention_mask=mask.long()).last_hidden_state
        return pool(hidden.float(), lengths, self._pooling, torch)

    @torch.no_grad()
    def embed(self, tokens: Sequence[Sequence[int]]) -> np.ndarray:
        return self(tokens).cpu().numpy()


def _load(folder: Path, spec: EncoderSpec, dtype: torch.dtype) -> Any:
    transformers_logging.disable_progress_bar()
    verbosity = transformers_logging.get_verbosity()
    transformers_logging.set_verbosity_error()  # it would list the model's own head, which is not needed
    try:
        model, loaded = AutoModel.from_pretrained(
            folder,
            dtype=dtype,
            local_files_only=True,
            trust_remote_code=spec.trust_remote_code,
            output_loading_info=True,
        )
    except (OSError, ValueError) as error:
        raise UserError(f"cannot load {folder} as an encoder: {error!s:.300}") from None
    finally:
        transformers_logging.set_verbosity(verbosity)
    unused = ("pooler.", "decoder.") if model.config.is_encoder_decoder else ("pooler.",)
    if missing := sorted(name for name in loaded["missing_keys"] if not name.startswith(unused)):
        raise UserError(f"{folder} lacks {len(missing)} weights of its encoder, such as {missing[0]}")
    return model
