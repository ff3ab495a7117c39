"""The `models` section."""

import re
from typing import Any, Literal, Self
from urllib.parse import urlsplit

from pydantic import Field, JsonValue, PositiveFloat, PositiveInt, field_validator, model_validator

from fullgroup.config.base import KeyProblem, Section

THINKING_TOKENS = 4096
"""What a model that may think is allowed, where the config sets no limit."""


class Endpoint(Section):
    base_url: str
    """An OpenAI-compatible address, such as `https://api.openai.com/v1`."""
    api_key_env: str | None = None
    """The environment variable that holds the key. The key itself never goes in a config."""
    concurrency: PositiveInt = 8
    """Requests in flight at once, in each job."""
    timeout: PositiveFloat = 120
    """Seconds to wait for one reply."""
    retries: int = Field(20, ge=0)
    """Further tries after a time-out, a 429, a 5xx or a garbled reply, before the job fails."""
    length_field: Literal["max_completion_tokens", "max_tokens"] = "max_completion_tokens"
    """The request field that limits a reply. Some servers know only `max_tokens`."""
    parameters: dict[str, JsonValue] = {}
    """Further request fields, such as `reasoning_effort: low`. `temperature: null` leaves that one out."""

    # Neither message quotes the value, which may be a secret.
    @field_validator("base_url")
    @classmethod
    def _is_a_plain_address(cls, url: str) -> str:
        parts = urlsplit(url)
        if parts.scheme not in ("http", "https") or not parts.hostname:
            raise ValueError("expected an address that starts with http:// or https://")
        if "@" in parts.netloc or parts.query:
            raise ValueError("give the address without a password or query; keys go in `api_key_env`")
        return url.rstrip("/")

    @field_validator("api_key_env")
    @classmethod
    def _is_a_variable(cls, name: str | None) -> str | None:
        if name is not None and not re.fullmatch(r"[A-Za-z_][A-Za-z0-9_]*", name):
            raise ValueError("expected an environment variable's name, such as OPENAI_API_KEY, not the key")
        return name


class Model(Section):
    source: str = Field(min_length=1)
    """A Hugging Face id, a local folder, or the name that the endpoint knows the model by."""
    revision: str = "main"
    """The hub commit, tag or branch. A branch is pinned to its commit at the first download."""
    dtype: Literal["auto", "float32", "bfloat16", "float16"] = "auto"
    """`auto` is bfloat16 on a GPU that has it, and float32 elsewhere."""
    engine: Literal["auto", "transformers", "vllm", "endpoint"] = "auto"
    """What generates text. `auto` is the endpoint if given, vLLM if installed on a GPU, else transformers."""
    thinking: bool = False
    """The chat template's `enable_thinking`. Replies then get room for thinking."""
    max_failure_rate: float = Field(0.05, ge=0, le=1)
    """The share of a job's replies that may be filtered, malformed, or cut off with no text."""
    trust_remote_code: bool = False
    """Run Python code from the model's repository."""
    prefix: str | None = None
    """For a head: goes before each prompt. Usually what the model's files say, or `query: ` for E5."""
    max_tokens: int | None = Field(None, ge=8)
    """For a head: a longer prompt loses its end. Usually the model's own limit."""
    endpoint: Endpoint | None = None
    """Where a served model answers."""
    billions: PositiveFloat | None = None
    """Parameters, for `fullgroup estimate` before the download. Afterwards they are counted in its files."""

    @model_validator(mode="after")
    def _engine_and_endpoint_agree(self) -> Self:
        if self.engine == "endpoint" and not self.endpoint:
            raise KeyProblem("endpoint", "`engine: endpoint` needs this key, with a `base_url`")
        if self.endpoint and self.engine not in ("auto", "endpoint"):
            raise KeyProblem("engine", f"{self.engine} runs local weights, but this model has an endpoint")
        return self

    def identity(self, generates: bool = True) -> dict[str, Any]:
        """The settings that can change what the model says. The engine plays no part in scoring."""
        used = self.pick("source", "revision", "thinking")
        if self.endpoint:
            return used | self.endpoint.pick("base_url", "length_field", "parameters")
        return used | self.pick("dtype", "trust_remote_code", *(["engine"] if generates else []))

    @property
    def engines(self) -> list[str]:
        """Those that may generate for it."""
        if self.endpoint:
            return ["endpoint"]
        return [name for name in ("transformers", "vllm") if self.engine in ("auto", name)]
