"""Reads an endpoint's chat completion: what was said, by which model, and why it ended."""

import json
import math
import re
from typing import Any

from fullgroup.models.engines.base import Failure, Reply

# Servers have their own words for a `finish_reason`: "function_call_filter: MALFORMED_FUNCTION_CALL".
_GAVE_UP = re.compile("error|abort|insufficient")
_MALFORMED = re.compile("malformed|unexpected_tool|too_many_tool")
_FILTERED = re.compile("filter|safety|recitation|blocklist|prohibited|spii|refusal|guardrail|sensitive")
_TRUNCATED = ("length", "max_tokens", "model_length", "max_output_tokens", "model_context_window_exceeded")
_ENDED = ("stop", "end_turn", "stop_sequence", "eos", "eos_token")
_SNAPSHOT = re.compile(r"([-@](\d{4}-\d\d-\d\d|\d{3,8})|[-:]latest)$")


def parse_completion(completion: Any, max_tokens: float = math.inf) -> Reply:
    """Raises if the server gave up half way."""
    choice, usage = completion["choices"][0], completion.get("usage") or {}
    message, reason = choice.get("message") or {}, (choice.get("finish_reason") or "").lower()
    parts = _parts(message)
    text = (parts["text"] or parts["refusal"]).encode(errors="replace").decode()
    calls = tuple(map(_call, message.get("tool_calls") or ()))
    # A router puts the provider's own reason beside its general one.
    reasons = f"{reason} {choice.get('native_finish_reason') or ''}".lower()
    failure = "filtered" if parts["refusal"] else _named_failure(reasons)
    gave_up = completion.get("error") or choice.get("error") or _GAVE_UP.search(reason)
    if not failure and (gave_up or not (text or calls or reason)):
        raise ValueError("unfinished")
    is_blank = not (text.strip() or calls)
    # Some servers say `stop` where hidden thinking took all the tokens.
    truncated = reason in _TRUNCATED or (is_blank and (usage.get("completion_tokens") or 0) >= max_tokens)
    if is_blank and not (failure or truncated):
        if "call" in reason or parts["thinking"]:
            failure = "malformed_call"
        elif reason and reason not in _ENDED:
            failure = "filtered"
    if not (failure or all(call["name"] for call in calls)):
        failure = "malformed_call"
    name = completion.get("model")
    return Reply(
        text, usage.get("prompt_tokens") or 0, truncated, calls, failure, str(name) if name else None
    )


def _parts(message: Any) -> dict[str, str]:
    """The message's `text`, `refusal` and `thinking`. Its content is a text, or a list of typed parts."""
    thought = message.get("reasoning_content") or message.get("reasoning") or ""
    found = {"text": "", "refusal": message.get("refusal") or "", "thinking": str(thought).strip()}
    content = message.get("content") or []
    for part in content if isinstance(content, list) else [content]:
        if isinstance(part, str):
            found["text"] += part
        elif part.get("thought") or re.search("think|reason", kind := part.get("type") or "text"):
            found["thinking"] += str(part)
        elif kind in ("text", "output_text"):
            found["text"] += part["text"] or ""
        elif kind == "refusal":
            found["refusal"] += part["refusal"]
    return found


def _call(call: Any) -> dict[str, str]:
    function = call.get("function") or {}
    given = function.get("arguments") or ""
    arguments = given if isinstance(given, str) else json.dumps(given)
    return {"name": function.get("name") or "", "arguments": arguments}


def _named_failure(reasons: str) -> Failure | None:
    if _MALFORMED.search(reasons):
        return "malformed_call"
    return "filtered" if _FILTERED.search(reasons) else None


def is_same_model(asked: str, answered: str) -> bool:
    """A name without a date stands for any dated snapshot of it, and an owner's prefix may be left out."""
    asked, answered = (name.lower().rpartition("/")[2] for name in (asked, answered))
    return re.sub("[-:]latest$", "", asked) in (answered, _SNAPSHOT.sub("", answered))
