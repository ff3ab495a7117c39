"""Requests as token ids, and token ids as replies: what the engines that run local weights share."""

from collections.abc import Sequence
from contextlib import suppress
from dataclasses import replace
from typing import Any

from transformers import GenerationConfig

from fullgroup.errors import UserError
from fullgroup.models.engines.base import PROBE_TOOL, Reply, Request
from fullgroup.models.engines.thoughts import after_thinking, ends_in_thought
from fullgroup.models.hub.handle import ModelHandle
from fullgroup.models.hub.loading import load_config, load_tokenizer, resolve_dtype
from fullgroup.models.prompts.rendering import Renderer, require_fit


class LocalBackend:
    @staticmethod
    def identity(handle: ModelHandle) -> dict[str, Any]:
        weights = {"revision": handle.revision, "dtype": str(resolve_dtype(handle.settings.dtype))}
        return weights | handle.settings.pick("thinking", "trust_remote_code")

    @staticmethod
    def supports_tools(handle: ModelHandle) -> bool:
        return Codec(handle).supports_tools


class Codec:
    def __init__(self, handle: ModelHandle) -> None:
        self.renderer = Renderer(load_tokenizer(handle), handle.settings.thinking)
        self.config, self._thinks = load_config(handle), handle.settings.thinking
        stops = {self.renderer.end_of_turn, self.renderer.tokenizer.eos_token_id}
        # Some models end a tool call with a token of its own, which only this file names.
        with suppress(OSError):
            ends = GenerationConfig.from_pretrained(handle.folder, local_files_only=True).eos_token_id
            stops.update(ends if isinstance(ends, list) else [ends])
        self.stops: list[int] = sorted(stops - {None})

    @property
    def supports_tools(self) -> bool:
        chat = [{"role": "user", "content": "a"}]
        has_template = bool(self.renderer.tokenizer.chat_template)
        return has_template and "probe_function" in self.renderer.text(chat, [PROBE_TOOL])

    def fitted(self, request: Request) -> Request:
        """A thinking model's limit is generous, so it gives way to the end of the context."""
        context = getattr(self.config.get_text_config(), "max_position_embeddings", None)
        if not (self._thinks and context):
            return request
        room = context - len(self.renderer.ids(request.prompt, request.tools, options=request.options))
        return replace(request, max_tokens=max(min(request.max_tokens, room), 1))

    def prompt(self, request: Request) -> list[int]:
        ids = self.renderer.ids(request.prompt, request.tools, options=request.options)
        if not ids:
            raise UserError("a prompt is empty, so there is nothing to reply to")
        require_fit(self.config, len(ids) + request.max_tokens)
        return ids

    def reply(self, prompt: Sequence[int], generated: Sequence[int]) -> Reply:
        end = next((place for place, token in enumerate(generated) if token in self.stops), None)
        # Special tokens stay, since some models mark tool calls and thinking with them.
        text = self.renderer.tokenizer.decode(list(generated[:end]), clean_up_tokenization_spaces=False)
        # Some templates open a thought whatever `thinking` says.
        is_open = end is None and ends_in_thought(self.renderer.tokenizer.decode(list(prompt[-16:])))
        is_lost = is_open and not after_thinking(text, is_open).strip()
        return Reply(text, len(prompt), truncated=end is None, failure="cut_off" if is_lost else None)
