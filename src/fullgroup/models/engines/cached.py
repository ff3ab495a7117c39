"""The engine that jobs use: answers come from the cache, and a model is loaded only for what is missing."""

import json
import logging
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import asdict, replace
from functools import cached_property
from importlib.util import find_spec
from pathlib import Path
from typing import Any

from fullgroup.config.models import Model
from fullgroup.errors import UserError
from fullgroup.models.adapters import require_adapter
from fullgroup.models.devices import NO_COMPILER, has_c_compiler
from fullgroup.models.engines import BACKENDS
from fullgroup.models.engines.base import Backend, Engine, Reply, Request
from fullgroup.models.handle import ModelHandle
from fullgroup.store.cache import RELEASED_CODE, AnswerCache
from fullgroup.store.fingerprint import code_fingerprint, digest, file_digest
from fullgroup.store.job import Job
from fullgroup.store.plugins import load_object

log = logging.getLogger(__name__)


@contextmanager
def open_engine(job: Job, adapters: bool = False, max_lora_rank: int = 16) -> Iterator[Engine]:
    """The job's model. Answers are saved on the job's clock, on signals, and on leaving the block."""
    engine = CachedEngine(job, max_lora_rank if adapters else None)
    try:
        yield engine
    finally:
        engine.flush()


def choose_engine(model: Model) -> str:
    if model.endpoint:
        return "endpoint"
    if model.engine == "vllm" and not find_spec("vllm"):
        raise UserError(f"{model.source} has `engine: vllm`, and vLLM is not installed; run `make gpu`")
    if model.engine != "auto":
        return model.engine
    import torch

    if not torch.cuda.is_available():
        engine, why = "transformers", "there is no GPU"
    elif not find_spec("vllm"):
        engine, why = "transformers", "vLLM is not installed; `make gpu` installs it"
    elif not has_c_compiler():
        engine, why = "transformers", NO_COMPILER
    else:
        engine, why = "vllm", "there is a GPU, and vLLM is installed"
    log.info("engine auto took %s for %s: %s", engine, model.source, why)
    return engine


def request_key(request: Request) -> str:
    """A greedy reply does not depend on the seed, so equal greedy requests share one key."""
    seed = int(request.seed) if request.temperature else None
    asked = [request.prompt, request.tools or None, request.max_tokens, float(request.temperature), seed]
    return digest([*asked, request.options] if request.options else asked)


class CachedEngine:
    def __init__(self, job: Job, lora_rank: int | None) -> None:
        self._job = job
        self._handle = ModelHandle.of(job)
        self._lora_rank = lora_rank
        self.name = choose_engine(self._handle.settings)
        self._kind: type[Backend] = load_object(BACKENDS[self.name])
        self._open: tuple[Path | None, AnswerCache, AnswerCache] | None = None

    @cached_property
    def supports_tools(self) -> bool:
        return self._kind.supports_tools(self._handle)

    def generate(self, requests: Sequence[Request], adapter: Path | None = None) -> list[Reply]:
        cache, released = self._caches(adapter)
        keys = [request_key(request) for request in requests]
        missing = {key: request for key, request in zip(keys, requests, strict=True) if key not in cache}
        for key in [key for key in missing if key in released]:
            if self._kind.still_holds(self._handle, missing[key], _reply(released[key])):
                cache[key] = released[key]
                del missing[key]
        if missing:
            names = list(missing)
            for index, reply in self._backend.stream(list(missing.values()), adapter):
                cache[names[index]] = asdict(reply)
                cache.save_if_due()
        cache.save_if_due()
        return [_reply(cache[key]) for key in keys]

    def flush(self) -> None:
        if self._open:
            self._open[1].flush()

    def _caches(self, adapter: Path | None) -> tuple[AnswerCache, AnswerCache]:
        """This code's answers, and the release's."""
        if self._open is None or self._open[0] != adapter:
            self.flush()
            identity = self._kind.identity(self._handle)
            identity |= {"engine": self.name, "adapter": adapter and _adapter_content(adapter)}
            job, verify = self._job, self._handle.require_unchanged
            current, released = (
                AnswerCache(job.cache, identity | {"code": code}, job.clock, verify=verify)
                for code in (code_fingerprint([BACKENDS[self.name]]), RELEASED_CODE[self.name])
            )
            self._open = adapter, current, released
        return self._open[1:]

    @cached_property
    def _backend(self) -> Backend:
        log.info("opening %s with the %s engine", self._handle.settings.source, self.name)
        return self._kind(self._handle, self._job.compute, self._lora_rank)


def _reply(stored: dict[str, Any]) -> Reply:
    return replace(Reply(**stored), tool_calls=tuple(stored["tool_calls"]))


def _adapter_content(adapter: Path) -> list[Any]:
    """The weights and their scale. PEFT's config file also holds paths and sets, which vary by run."""
    require_adapter(adapter)
    config = json.loads((adapter / "adapter_config.json").read_text())
    scale = [config.get(key) for key in ("r", "lora_alpha", "use_rslora", "alpha_pattern")]
    return [file_digest(adapter / "adapter_model.safetensors"), scale]
