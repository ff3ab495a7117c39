"""Reads an endpoint's chat completion: what was said, by which model, and why it ended."""

import re
from typing import Any

from fullgroup.models.engines.base import Failure, Reply

# Servers have their own words for a `finish_reason`: "function_call_filter: MALFORMED_FUNCTION_CALL".
_GAVE_UP = re.compile("error|abort|insufficient")
_MALFORMED = re.compile("malformed|unexpected_tool|too_many_tool")
_FILTERED = re.compile("filter|safety|recitation|blocklist|prohibited|spii|refusal|guardrail|sensitive")
_TRUNCATED = ("length", "max_tokens", "model_length")
_ENDED = ("stop", "end_turn", "stop_sequence", "eos", "eos_token", *_TRUNCATED)
_SNAPSHOT = re.compile(r"([-@](\d{4}-\d\d-\d\d|\d{3,8})|[-:]latest)$")


def parse_completion(completion: Any) -> Reply:
    """Raises if the server gave up half way."""
    choice = completion["choices"][0]
    message, reason = choice.get("message") or {}, (choice.get("finish_reason") or "").lower()
    text = message.get("content") or message.get("refusal") or ""
    calls = tuple(
        {"name": call["function"]["name"], "arguments": call["function"]["arguments"]}
        for call in message.get("tool_calls") or ()
    )
    # A router puts the provider's own reason beside its general one.
    reasons = f"{reason} {choice.get('native_finish_reason') or ''}".lower()
    failure = "filtered" if message.get("refusal") else _named_failure(reasons)
    gave_up = completion.get("error") or choice.get("error") or _GAVE_UP.search(reason)
    if not isinstance(text, str) or (not failure and (gave_up or not (text or calls or reason))):
        raise ValueError("unfinished")
    if not (failure or text or calls or reason in _ENDED):
        failure = "malformed_call" if "call" in reason else "filtered"
    tokens = (completion.get("usage") or {}).get("prompt_tokens") or 0
    return Reply(text, tokens, reason in _TRUNCATED, calls, failure, completion.get("model") or None)


def _named_failure(reasons: str) -> Failure | None:
    if _MALFORMED.search(reasons):
        return "malformed_call"
    return "filtered" if _FILTERED.search(reasons) else None


def is_same_model(asked: str, answered: str) -> bool:
    """A name without a date stands for any dated snapshot of it, and an owner's prefix may be left out."""
    asked, answered = (name.lower().rpartition("/")[2] for name in (asked, answered))
    return re.sub("[-:]latest$", "", asked) in (answered, _SNAPSHOT.sub("", answered))
