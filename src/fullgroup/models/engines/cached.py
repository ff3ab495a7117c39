"""The engine that jobs use: answers come from the cache, and a model is loaded only for what is missing."""

import logging
from collections import Counter
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import asdict, replace
from functools import cached_property
from pathlib import Path
from typing import Any

from fullgroup.models.engines.base import Backend, Engine, Reply, Request
from fullgroup.models.engines.choice import adapter_content, choose_engine, engine_for_adapter
from fullgroup.models.engines.failures import FailureCount, with_failure
from fullgroup.models.hub.handle import ModelHandle
from fullgroup.parts import load_part
from fullgroup.store.cache import AnswerCache
from fullgroup.store.fingerprint import digest
from fullgroup.store.workspace import Workspace

log = logging.getLogger(__name__)


@contextmanager
def open_engine(
    model: ModelHandle,
    workspace: Workspace,
    lora_rank: int | None = None,
    failures: FailureCount | None = None,
) -> Iterator[Engine]:
    """It takes adapters of up to `lora_rank`. Answers are saved on the clock, on signals, and at the end."""
    engine = CachedEngine(model, workspace, lora_rank, failures)
    try:
        yield engine
        if failures:
            failures.finish()
    finally:
        engine.flush()


def request_key(request: Request) -> str:
    """A greedy reply does not depend on the seed, so equal greedy requests share one key."""
    seed = int(request.seed) if request.temperature else None
    asked = [request.prompt, request.tools or None, request.max_tokens, float(request.temperature), seed]
    return digest([*asked, request.options] if request.options else asked)


class CachedEngine:
    def __init__(
        self,
        model: ModelHandle,
        workspace: Workspace,
        lora_rank: int | None,
        failures: FailureCount | None = None,
    ) -> None:
        self._failures = failures
        self._handle, self._workspace, self._lora_rank = model, workspace, lora_rank
        self.name = choose_engine(model.settings, with_adapters=lora_rank is not None)
        self._open: tuple[Path | None, AnswerCache] | None = None

    @property
    def _kind(self) -> type[Backend]:
        return load_part("engine", self.name)

    @cached_property
    def supports_tools(self) -> bool:
        return self._kind.supports_tools(self._handle)

    def generate(self, requests: Sequence[Request], adapter: Path | None = None) -> list[Reply]:
        cache = self._cache(adapter)
        keys = [request_key(request) for request in requests]
        times, replies = Counter(keys), dict[str, Reply]()

        def take(key: str, reply: Reply) -> None:
            replies[key] = reply
            if self._failures:
                self._failures.add(reply, times[key])

        for key in times:
            if key in cache and (reply := self._usable(cache[key])):
                take(key, reply)
        if missing := {key: one for key, one in zip(keys, requests, strict=True) if key not in replies}:
            names = list(missing)
            for index, reply in self._backend.stream(list(missing.values()), adapter):
                if self._usable(stored := asdict(reply)):
                    cache[names[index]] = stored
                cache.save_if_due()
                take(names[index], with_failure(reply, self._handle.settings))
        cache.save_if_due()
        return [replies[key] for key in keys]

    def flush(self) -> None:
        if self._open:
            self._open[1].flush()

    def _usable(self, stored: dict[str, Any]) -> Reply | None:
        """An endpoint's failure is asked again, as is a blank that has no `failure` field."""
        reply = replace(Reply(**stored), tool_calls=tuple(stored["tool_calls"]))
        reply = with_failure(reply, self._handle.settings)
        is_doubtful = not ("failure" in stored or reply.text.strip() or reply.tool_calls)
        return None if self.name == "endpoint" and (reply.failure or is_doubtful) else reply

    def _cache(self, adapter: Path | None) -> AnswerCache:
        if self._open is None or self._open[0] != adapter:
            self.flush()
            if adapter and self.name == "vllm":
                # One engine has all of a run's checkpoints. The first has changed least.
                self.name = engine_for_adapter(self._handle, self._workspace, adapter, self._open is None)
            self._workspace.engines.add(self.name)
            identity = self._kind.identity(self._handle)
            identity |= {"engine": self.name, "adapter": adapter and adapter_content(adapter)}
            cache = self._workspace.answers(f"engine.{self.name}", identity, self._handle.require_unchanged)
            self._open = adapter, cache
        return self._open[1]

    @cached_property
    def _backend(self) -> Backend:
        log.info("opening %s with the %s engine", self._handle.settings.source, self.name)
        return self._kind(self._handle, self._workspace.compute, self._lora_rank)
