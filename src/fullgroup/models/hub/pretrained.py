"""A model or an adapter and its tokenizer, by the hub id or folder that a user of the library gives."""

import json
import re
from collections.abc import Mapping
from pathlib import Path
from typing import Any

import torch
from peft import PeftConfig, PeftModel, load_peft_weights
from transformers import AutoModelForCausalLM, ProcessorMixin
from transformers.utils import cached_file

from fullgroup.errors import UserError
from fullgroup.models.hub.adapters import ADAPTER_CONFIG, require_whole
from fullgroup.models.hub.tokenizer import read_tokenizer
from fullgroup.models.prompts.rendering import Renderer

_HUB_OPTIONS = ("revision", "token", "cache_dir", "local_files_only", "subfolder")


def load_pretrained(
    source: str | Path, options: Mapping[str, Any], trainable: bool = False, base: str | Path | None = None
) -> Any:
    """An adapter comes as a `PeftModel` on its base, with embeddings of the size that it was saved with."""
    source, hub = str(source), hub_options(options)
    if not Path(source).is_dir() and not re.fullmatch(r"\w[\w.-]*(/[\w.-]+)?", source):
        raise UserError(f"there is no folder {source}, and that is no hub id")
    if (found := find_file(source, ADAPTER_CONFIG, **hub)) is None:
        require_whole(Path(source))
        return AutoModelForCausalLM.from_pretrained(source, **options)
    require_whole(found.parent)
    config = PeftConfig.from_pretrained(str(found.parent))
    if base is not None:
        config.base_model_name_or_path, config.revision = _by_full_path(str(base)), None
    name = config.base_model_name_or_path
    if not name:
        raise UserError(f"the adapter {source} names no base model; load it with PeftModel.from_pretrained")
    if Path(name).resolve() == Path(source).resolve():
        return AutoModelForCausalLM.from_pretrained(source, **options)  # it lies in its base's own folder
    try:
        model = AutoModelForCausalLM.from_pretrained(
            name, **{**options, "revision": config.revision, "subfolder": ""}
        )
    except OSError as error:
        raise UserError(f"cannot load {name}, the base model of the adapter {source}: {error}") from None
    if getattr(model, "_hf_peft_config_loaded", False):
        raise UserError(f"{name}, the base model of the adapter {source}, holds an adapter itself")
    _fit_embeddings(model, load_peft_weights(source, "cpu", **hub), weight_prefix(config))
    trains = trainable and not config.is_prompt_learning
    return PeftModel.from_pretrained(model, source, config=config, is_trainable=trains, **hub)


def pin_base(config: Any, base: Any) -> None:
    """Makes an adapter's config name its base by full path, or by hub id and commit."""
    if name := config.base_model_name_or_path:
        config.base_model_name_or_path = _by_full_path(name)
        if not Path(name).is_dir() and name == base.config.name_or_path:
            config.revision = config.revision or getattr(base.config, "_commit_hash", None)


def _by_full_path(name: str) -> str:
    return str(Path(name).absolute()) if Path(name).is_dir() else name


def weight_prefix(config: Any) -> str:
    """Starts the name of each of the model's own weights in the file of an adapter with this config."""
    return "base_model." if config.is_prompt_learning else "base_model.model."


def _fit_embeddings(base: Any, saved: Mapping[str, torch.Tensor], prefix: str) -> None:
    embedding, head = base.get_input_embeddings(), base.get_output_embeddings()
    found = [
        saved[key]
        for name, module in base.named_modules()
        if module is embedding or module is head
        for inner in ("", ".base_layer", ".token_adapter.base_layer")
        if (key := f"{prefix}{name}{inner}.weight") in saved
    ]
    if found and len(found[0]) != len(embedding.weight):
        base.resize_token_embeddings(len(found[0]), mean_resizing=False)
    if head.weight is embedding.weight and any(not torch.equal(found[0], other) for other in found[1:]):
        head.weight = torch.nn.Parameter(head.weight.detach().clone())
        base.config.tie_word_embeddings = False


def find_tokenizer(model: Any, source: str | Path | None, options: Mapping[str, Any], argument: str) -> Any:
    """The one that was saved with an adapter, which may have more tokens, or else the base model's."""
    hub, trust = hub_options(options), options.get("trust_remote_code")
    if source is not None and find_file(str(source), "tokenizer_config.json", **hub):
        return read_tokenizer(source, trust, **hub)
    if not (name := model.config.name_or_path):
        raise UserError(f"this model was not loaded by name, so give its tokenizer as {argument}")
    if source is not None and isinstance(model, PeftModel):
        hub |= {"revision": model.active_peft_config.revision, "subfolder": ""}
    return read_tokenizer(name, trust, **hub)


def renderer_for(model: Any, tokenizer: Any, thinking: bool, options: Mapping[str, Any] | None) -> Renderer:
    if isinstance(tokenizer, ProcessorMixin):
        processor, tokenizer = tokenizer, tokenizer.tokenizer
        tokenizer.chat_template = tokenizer.chat_template or processor.chat_template
    eos = getattr(getattr(model, "generation_config", None), "eos_token_id", None)
    return Renderer(tokenizer, thinking, options, next(iter(eos), None) if isinstance(eos, list) else eos)


def weight_files(config: Any) -> list[Path]:
    """The safetensors files that the model of this config was loaded from, if they are on this machine."""
    if not (name := config.name_or_path):
        return []
    hub = {"revision": getattr(config, "_commit_hash", None), "local_files_only": True}
    index = find_file(name, "model.safetensors.index.json", **hub)
    shards = set(json.loads(index.read_bytes())["weight_map"].values()) if index else {"model.safetensors"}
    return [path for shard in sorted(shards) if (path := find_file(name, shard, **hub))]


def find_file(source: str, name: str, **hub: Any) -> Path | None:
    try:
        path = cached_file(source, name, _raise_exceptions_for_missing_entries=False, **hub)
    except OSError:
        return None
    return Path(path) if path else None


def hub_options(options: Mapping[str, Any]) -> dict[str, Any]:
    return {key: options[key] for key in _HUB_OPTIONS if key in options}
