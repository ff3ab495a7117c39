"""Reads the action in a generated reply, in any of the forms that models write."""

import json
import re
from collections.abc import Iterator
from contextlib import suppress
from typing import NamedTuple

from fullgroup.dining.game import ACTIONS, CALLS, NO_CALL
from fullgroup.models.engines.base import Reply
from fullgroup.models.engines.thoughts import after_thinking

_WORD = f"({'|'.join(CALLS)})"
_NATIVE = re.compile(
    # JSON, as Hermes, Qwen, Llama and older Mistral templates write it
    r"""["']name["']\s*:\s*["'](\w+)["']"""
    # <function=left>, as Qwen's coder models and Llama's custom tools do
    r"|<function=(\w+)>"
    # [TOOL_CALLS]left[CALL_ID]a1b2c3d4e[ARGS]{}, also after decoding has dropped the special tokens
    r"|\[TOOL_CALLS\]\s*(\w+)"
    rf"|\b{_WORD}(?:\[CALL_ID\])?(?:[A-Za-z0-9]{{9}})?(?:\[ARGS\])?\{{\s*\}}"
)
_TAGGED = re.compile(r"<action>\s*(\w+)\s*</action>", re.IGNORECASE)
_BARE = re.compile(rf"\W*(?:(?:action|answer)\W+)?{_WORD}\W*", re.IGNORECASE)
# In a tag, which a reply that was cut short leaves open; or as a call's argument.
_MESSAGE = re.compile(r"""(?is)<message>(.*?)(?:</message>|$)|"message"\s*:\s*("(?:[^"\\]|\\.)*")""")


class Call(NamedTuple):
    action: int
    parse_failure: bool
    """The reply ended by itself and said something, but named no action."""


def read_call(reply: Reply, thinking: bool = False) -> Call:
    if reply.failure:
        return Call(NO_CALL, False)
    text = _MESSAGE.sub("\n", _after_thinking(reply, thinking))  # a call that a message quotes is none
    name = next(_names(reply, text), "").lower()
    if name in CALLS:
        return Call(ACTIONS.index(name), False)
    return Call(NO_CALL, bool(name or text.strip()) and not reply.truncated)


def read_message(reply: Reply, thinking: bool, length: int) -> str:
    """On one line, and cut to `length`. Empty if there is none."""
    texts = [*(str(call["arguments"]) for call in reply.tool_calls), _after_thinking(reply, thinking)]
    if reply.failure or not (found := next(filter(None, map(_MESSAGE.search, texts)), None)):
        return ""
    said = found[1] or ""
    with suppress(ValueError):
        said = said or json.loads(found[2] or '""', strict=False)
    return " ".join(said.encode(errors="replace").decode().split())[:length]


def _after_thinking(reply: Reply, thinking: bool) -> str:
    """What a model weighs while it thinks is no call. Some templates open the thought in the prompt."""
    return after_thinking(reply.text, thinking and reply.truncated)


def _names(reply: Reply, text: str) -> Iterator[str]:
    """In order of precedence: the first tool call, the last tag, the last line that is just an action."""
    yield from (call["name"] for call in reply.tool_calls)
    yield from ("".join(groups) for groups in _NATIVE.findall(text))
    yield from reversed(_TAGGED.findall(text))
    # A line that the token limit cut may have been going on to say something else.
    lines = text.split("\n")[: -1 if reply.truncated else None]
    yield from (match[1] for line in reversed(lines) if (match := _BARE.fullmatch(line)))
