"""Loads weights and tokenizers from a folder, never from the network."""

from typing import Any

import torch
from transformers import AutoConfig, AutoModelForCausalLM
from transformers.utils import logging as transformers_logging

from fullgroup.models.hub.devices import avoid_cudnn_attention, dtype_name
from fullgroup.models.hub.handle import ModelHandle
from fullgroup.models.hub.onednn import speed_up
from fullgroup.models.hub.tokenizer import read_tokenizer


def resolve_dtype(name: str) -> torch.dtype:
    return getattr(torch, dtype_name(name))


def load_config(handle: ModelHandle) -> Any:
    with handle.reading():
        return AutoConfig.from_pretrained(handle.folder, **_source(handle))


def load_tokenizer(handle: ModelHandle) -> Any:
    with handle.reading():
        tokenizer = read_tokenizer(handle.folder, **_source(handle))
    if tokenizer.pad_token is None:
        tokenizer.pad_token = tokenizer.eos_token
    return tokenizer


def load_model(handle: ModelHandle, on_cpu: bool = False) -> Any:
    """It spreads over the visible GPUs, unless it is to stay `on_cpu`, as until a trainer places it."""
    transformers_logging.disable_progress_bar()
    avoid_cudnn_attention()
    with handle.reading():
        model = AutoModelForCausalLM.from_pretrained(
            handle.folder,
            dtype=resolve_dtype(handle.settings.dtype),
            device_map="auto" if torch.cuda.is_available() and not on_cpu else None,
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
