"""Loads weights and tokenizers from a folder, never from the network."""

from pathlib import Path
from typing import Any

import torch
from transformers import AutoConfig, AutoModelForCausalLM, AutoTokenizer, TokenizersBackend
from transformers.models.auto.tokenization_auto import get_tokenizer_config
from transformers.utils import logging as transformers_logging

from fullgroup.models.hub.handle import ModelHandle
from fullgroup.models.hub.onednn import speed_up


def resolve_dtype(name: str) -> torch.dtype:
    if name != "auto":
        return getattr(torch, name)
    return torch.bfloat16 if torch.cuda.is_available() and torch.cuda.is_bf16_supported() else torch.float32


def load_config(handle: ModelHandle) -> Any:
    with handle.reading():
        return AutoConfig.from_pretrained(handle.folder, **_source(handle))


def load_tokenizer(handle: ModelHandle) -> Any:
    with handle.reading():
        # With mistral-common installed, as vLLM has it, Mistral's would come without its chat template.
        tokenizer = AutoTokenizer.from_pretrained(handle.folder, mistral_format=False, **_source(handle))
        if _misplaces_tokens(tokenizer, handle.folder):
            tokenizer = TokenizersBackend.from_pretrained(handle.folder, local_files_only=True)
    if tokenizer.pad_token is None:
        tokenizer.pad_token = tokenizer.eos_token
    return tokenizer


def _misplaces_tokens(tokenizer: Any, folder: Path) -> bool:
    """InternLM's chat tokens rename unused SentencePiece ids. Only transformers' generic class does that."""
    declared = get_tokenizer_config(folder, local_files_only=True).get("added_tokens_decoder", {})
    return (folder / "tokenizer.model").exists() and any(
        tokenizer.convert_tokens_to_ids(token["content"]) != int(number) for number, token in declared.items()
    )


def load_model(handle: ModelHandle, for_training: bool = False) -> Any:
    """For inference the model spreads over the visible GPUs; a trainer places its own copy."""
    transformers_logging.disable_progress_bar()
    with handle.reading():
        model = AutoModelForCausalLM.from_pretrained(
            handle.folder,
            dtype=resolve_dtype(handle.settings.dtype),
            device_map="auto" if torch.cuda.is_available() and not for_training else None,
            **_source(handle),
        )
    return speed_up(model.eval())


def count_parameters(handle: ModelHandle) -> int:
    """Without loading any weights."""
    with torch.device("meta"):
        config, trusted = load_config(handle), handle.settings.trust_remote_code
        return int(AutoModelForCausalLM.from_config(config, trust_remote_code=trusted).num_parameters())


def _source(handle: ModelHandle) -> dict[str, bool]:
    return {"local_files_only": True, "trust_remote_code": handle.settings.trust_remote_code}
