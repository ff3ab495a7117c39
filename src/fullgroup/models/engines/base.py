"""What every engine takes and gives."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any, Literal, Protocol

from fullgroup.config.compute import Compute
from fullgroup.models.hub.handle import ModelHandle
from fullgroup.models.prompts.rendering import Prompt

Failure = Literal["cut_off", "filtered", "malformed_call"]

PROBE_TOOL = {
    "type": "function",
    "function": {
        "name": "probe_function",
        "description": "Does nothing.",
        "parameters": {"type": "object", "properties": {"x": {"type": "string", "description": "Unused."}}},
    },
}


@dataclass(frozen=True)
class Request:
    prompt: Prompt
    max_tokens: int
    temperature: float = 0.0
    """0 is greedy."""
    seed: int = 0
    """Derived from the item's identity. A reply depends on it, and not on its place in a batch."""
    tools: Sequence[Mapping[str, Any]] | None = None
    """Function schemas, in OpenAI's form."""
    options: Mapping[str, Any] | None = None
    """For a local model's chat template: a row's `chat_template_kwargs`."""
    recurs: bool = False
    """A hint, which changes no reply: the same prompt is asked many times, and others start as it does."""


@dataclass(frozen=True)
class Reply:
    text: str
    """Without the end-of-turn token. A local model's tool calls and thinking are in here."""
    input_tokens: int
    truncated: bool
    """It ran into `max_tokens`."""
    tool_calls: Sequence[Mapping[str, Any]] = ()
    """An endpoint's parsed calls, each `{"name": str, "arguments": str}`."""
    failure: Failure | None = None
    """Its tokens went on thinking, or an endpoint withheld or garbled it. None is the model's silence."""
    answered_by: str | None = None
    """The model that an endpoint says it used."""


class Engine(Protocol):
    @property
    def supports_tools(self) -> bool:
        """The chat template, or the endpoint, takes function schemas."""

    def generate(self, requests: Sequence[Request], adapter: Path | None = None) -> list[Reply]: ...

    def flush(self) -> None:
        """Saves the replies so far."""


class Backend(Protocol):
    """Answers what the cache lacks: it loads a model, or calls one."""

    def __init__(self, handle: ModelHandle, compute: Compute, lora_rank: int | None) -> None: ...

    @staticmethod
    def identity(handle: ModelHandle) -> dict[str, Any]:
        """The model's part of the cache key: the settings that can change a reply."""

    @staticmethod
    def supports_tools(handle: ModelHandle) -> bool: ...

    def stream(self, requests: Sequence[Request], adapter: Path | None) -> Iterator[tuple[int, Reply]]:
        """Each request's index and reply, as soon as it is known, so that it can be saved."""
