"""Prompts and replies as token ids, the same way for scoring, training and generation."""

import warnings
from collections.abc import Mapping, Sequence
from contextlib import suppress
from functools import cached_property, lru_cache
from typing import Any

from jinja2 import TemplateError

from fullgroup.errors import UserError
from fullgroup.models.prompts.conversation import (
    Message,
    read_candidates,
    read_prompt,
    read_template_arguments,
    read_tools,
)

Messages = Sequence[Mapping[str, Any]]
Prompt = str | Messages
Tools = Sequence[Mapping[str, Any]] | None
TokenMenu = tuple[list[int], list[list[int]]]
"""A prompt's tokens, and each candidate's."""

_WRITE_THEM = "put them in the text instead, or use a model whose chat template shows them"
_MARK = "REPLY"


class Renderer:
    """A chat prompt goes through the model's template; a plain text is taken as it is.

    `options` go to the template. `model_eos` stands in where the tokenizer names no EOS.
    """

    def __init__(
        self,
        tokenizer: Any,
        thinking: bool = False,
        options: Mapping[str, Any] | None = None,
        model_eos: int | None = None,
    ) -> None:
        self.tokenizer = tokenizer
        self._options = {"enable_thinking": thinking, **(options or {})}
        self._eos: Any = model_eos if tokenizer.eos_token_id is None else tokenizer.eos_token_id
        self._first_tools: tuple[Any, bool] | None = None
        """Those of the first row that had any, and whether the model sees them."""
        # Rows mostly share their menu and the last tokens of their prompt.
        self._after = lru_cache(maxsize=8)(self._encode_after)

    def text(self, prompt: Prompt, tools: Tools = None, options: Mapping[str, Any] | None = None) -> str:
        """Up to where the reply starts. A last message of the assistant's is left open, to be continued."""
        if isinstance(prompt, str):
            return prompt
        opening = "continue_final_message" if _is_prefilled(prompt) else "add_generation_prompt"
        return self._render(prompt, {**({"tools": tools} if tools else {}), opening: True, **(options or {})})

    def ids(
        self, prompt: Prompt, tools: Tools = None, lead_in: str = "", options: Mapping[str, Any] | None = None
    ) -> list[int]:
        """The prompt's tokens, up to where the reply starts. `lead_in` opens the reply."""
        (ids,) = self._encode([self.text(prompt, tools, options) + lead_in])
        is_bare = isinstance(prompt, str) and ids[: len(self._opening)] != self._opening
        return self._opening + ids if is_bare else ids

    def menu(
        self, prompt: Prompt, replies: Sequence[str], tools: Tools = None, lead_in: str = "", end: bool = True
    ) -> TokenMenu:
        """The prompt's tokens and each reply's, with the end-of-turn token unless `end` is off."""
        ids = self.ids(prompt, tools, lead_in)
        stop = self._stop(prompt, ids) if end else None
        return ids, self._candidates(ids, [(reply, stop) for reply in replies])

    def row_menu(self, row: Mapping[str, Any]) -> TokenMenu:
        """The same for a row: `prompt`, `candidates`, and any `tools` and `chat_template_kwargs`."""
        if missing := [column for column in ("prompt", "candidates") if column not in row]:
            raise UserError(f"there is no column {missing[0]!r}, only {', '.join(map(str, row))}")
        prompt, candidates = read_prompt(row["prompt"]), read_candidates(row["candidates"])
        options: dict[str, Any] = {"tools": tools} if (tools := read_tools(row.get("tools"))) else {}
        options |= read_template_arguments(row.get("chat_template_kwargs"))
        self._require_seen(prompt, options)
        ids = self.ids(prompt, options=options)
        stop = self._stop(prompt, ids)
        replies = [(c, stop) if isinstance(c, str) else self._written(prompt, c, options) for c in candidates]
        return ids, self._candidates(ids, replies)

    @cached_property
    def end_of_turn(self) -> int:
        """The special token that the chat template puts after a reply; not always the tokenizer's EOS."""
        if not self.tokenizer.chat_template:
            return self._eos
        chat = [{"role": "user", "content": "a"}, {"role": "assistant", "content": _MARK}]
        (after,) = self._encode([self._render(chat, {}).rpartition(_MARK)[2]])
        return next((token for token in after if token in self._special), self._eos)

    @cached_property
    def _special(self) -> dict[int, str]:
        added = self.tokenizer.added_tokens_decoder
        return {token: entry.content for token, entry in added.items() if entry.special}

    @cached_property
    def _needs_parts(self) -> bool:
        """Some multimodal templates read only typed parts, and leave a plain text out."""

        def shows(content: Any) -> bool:
            chat = [{"role": "user", "content": content}]
            with suppress(TemplateError, TypeError, ValueError):
                return _MARK in self.tokenizer.apply_chat_template(chat, tokenize=False)
            return False

        return not shows(_MARK) and shows([{"type": "text", "text": _MARK}])

    @cached_property
    def _opening(self) -> list[int]:
        """What the tokenizer puts before a text, such as BOS. What it puts after would end the prompt."""
        (bare,), marked = self._encode(["a"]), self.tokenizer("a")["input_ids"]
        return next((marked[:at] for at in range(len(marked)) if marked[at : at + len(bare)] == bare), [])

    def _stop(self, prompt: Prompt, ids: list[int]) -> int | None:
        # A text that holds the end of a turn is a chat that was rendered beforehand.
        is_text = isinstance(prompt, str) and (
            self._special.keys().isdisjoint(ids[1:]) or self.end_of_turn not in ids
        )
        stop = self._eos if is_text and self._eos is not None else self.end_of_turn
        if stop is None:
            warnings.warn(
                "the tokenizer has no eos_token, so candidates are scored without an end", stacklevel=2
            )
        return stop

    def _candidates(self, prompt_ids: list[int], replies: list[tuple[str, int | None]]) -> list[list[int]]:
        """Each reply's tokens and its end token, which is there once even if the reply spells it."""
        texts = tuple(self._before_end(*reply) for reply in replies)
        found = self._after(self._tail(prompt_ids), texts)
        candidates = [
            ids + ([] if stop is None else [stop]) for ids, (_, stop) in zip(found, replies, strict=True)
        ]
        first: dict[tuple[int, ...], str] = {}
        for text, ids in zip(texts, candidates, strict=True):
            if (other := first.setdefault(tuple(ids), text)) != text:
                raise UserError(f"the tokenizer cannot tell the candidates {other!r} and {text!r} apart")
        return candidates

    def _tail(self, prompt_ids: list[int]) -> tuple[int, ...]:
        """No token merges across a special one, so all chats end alike, and a menu is tokenised once."""
        last = prompt_ids[-8:]
        return tuple(last[max((at for at, token in enumerate(last) if token in self._special), default=0) :])

    def _before_end(self, reply: str, stop: int | None) -> str:
        end = None if stop is None else self._special.get(stop)
        return reply.rstrip().removesuffix(end) if end and reply.rstrip().endswith(end) else reply

    def _encode_after(self, last: tuple[int, ...], replies: tuple[str, ...]) -> list[list[int]]:
        """A reply is tokenised after the prompt's last few tokens, on which its first token depends."""
        tail = self.tokenizer.decode(list(last), clean_up_tokenization_spaces=False)
        context, *joined = self._encode([tail, *(tail + reply for reply in replies)])
        return [
            # Where a token merges across the boundary, the prompt keeps the tokens that generation would see.
            ids[len(context) :] if ids[: len(context)] == context else self._encode([reply])[0]
            for reply, ids in zip(replies, joined, strict=True)
        ]

    def _written(
        self, prompt: Prompt, reply: list[Message], options: dict[str, Any]
    ) -> tuple[str, int | None]:
        """Messages as the template writes them after the prompt, and the token that ends them."""
        if isinstance(prompt, str):
            raise UserError("a candidate that is a message needs a prompt of messages, not a text")
        history, (first, *rest) = list(prompt), reply
        opened = history.pop() if _is_prefilled(prompt) else {"content": ""}
        whole = self._render(
            [*history, {**opened, **first, "content": opened["content"] + first["content"]}, *rest], options
        )
        start = self.text(prompt, options=options)
        if not whole.startswith(start):
            # Some templates open a turn for generation otherwise than they write a finished one.
            marked = {"role": "assistant", "content": opened["content"] + _MARK}
            start = self._render([*history, marked], options).rpartition(_MARK)[0]
        text = whole.removeprefix(start)
        if not whole.startswith(start) or any(name not in text for name in _called(reply)):
            raise UserError(
                f"the model's chat template cannot write the candidate {reply!r:.80}; give it as text"
            )
        if (end := self._special.get(self.end_of_turn)) and end in text:
            return text.rpartition(end)[0], self.end_of_turn
        last = self._encode([text.rstrip()])[0][-1:]
        return text, last[0] if last and last[0] in self._special else self.end_of_turn

    def _require_seen(self, prompt: Prompt, options: dict[str, Any]) -> None:
        """What tells one row from another must reach the model. Tools that all rows share need not."""
        if tools := options.get("tools"):
            cause = "the prompt is a text" if isinstance(prompt, str) else "its chat template has none"
            unseen = f"the model does not see the row's tools, since {cause}"
            if self._first_tools is None:
                bare = self.text(prompt, options=options | {"tools": None})
                self._first_tools = tools, self.text(prompt, options=options) != bare
                if not self._first_tools[1]:
                    warnings.warn(unseen, stacklevel=2)
            elif not self._first_tools[1] and tools != self._first_tools[0]:
                raise UserError(f"{unseen}, and they differ between rows; {_WRITE_THEM}")
        if not isinstance(prompt, str) and _called(prompt):
            silent = [{key: value for key, value in m.items() if key != "tool_calls"} for m in prompt]
            is_lost = False
            with suppress(UserError):  # a template that misses the calls has read them
                is_lost = self._render(prompt, options) == self._render(silent, options)
            if is_lost:
                raise UserError(
                    f"the model's chat template leaves out the prompt's tool calls; {_WRITE_THEM}"
                )

    def _render(self, messages: Messages, options: Mapping[str, Any]) -> str:
        if not self.tokenizer.chat_template:
            raise UserError("the model has no chat template; use an instruction-tuned model, or text prompts")
        if self._needs_parts:
            messages = [{**m, "content": [{"type": "text", "text": m.get("content", "")}]} for m in messages]
        try:
            return self.tokenizer.apply_chat_template(
                list(messages), **{**self._options, **options, "tokenize": False}
            )
        except (TemplateError, TypeError, ValueError) as error:
            raise UserError(f"the model's chat template refuses these messages: {error!s:.300}") from None

    def _encode(self, texts: list[str]) -> list[list[int]]:
        return self.tokenizer(texts, add_special_tokens=False)["input_ids"]


def _is_prefilled(messages: Messages) -> bool:
    return messages[-1]["role"] == "assistant" and not messages[-1].get("tool_calls")


def _called(messages: Messages) -> list[str]:
    return [call["function"]["name"] for message in messages for call in message.get("tool_calls", ())]


def require_fit(config: Any, tokens: int) -> None:
    """A prompt is never cut: one that overruns the model's context is refused."""
    limit = getattr(config.get_text_config(), "max_position_embeddings", None)
    if limit and tokens > limit:
        raise UserError(
            f"a prompt and its reply take {tokens:,} tokens, and the model's context is {limit:,}; "
            "shorten the prompt, or use a model with a longer context"
        )
