"""TRL's conversational format, from the forms in which `datasets`, Parquet and pandas store it.

Arrow gives every dict of a column the keys of all the others, set to null. So a null in a dict counts as a
key that is not there. Tools and arguments that are written as JSON text keep their nulls.
"""

import json
import math
from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np

from fullgroup.config.limits import MAX_MENU
from fullgroup.errors import UserError

Message = dict[str, Any]

_SHAREGPT_ROLES = {"human": "user", "gpt": "assistant"}
_SCHEMA_KEYS = ("function", "parameters", "properties", "items")


def is_missing(value: Any) -> bool:
    """An empty cell: None, or pandas' NaN or NA."""
    return (
        value is None or (isinstance(value, float) and math.isnan(value)) or type(value).__name__ == "NAType"
    )


def plain(value: Any, from_array: bool = False) -> Any:
    """Python's own lists, dicts and numbers, without the keys that are only padding."""
    if type(value) is str:
        return value
    if hasattr(value, "tolist"):
        return plain(value.tolist(), isinstance(value, np.ndarray) and value.dtype == object or from_array)
    if isinstance(value, Mapping):
        # A schema that allows null means its `default: null`, which pydantic writes for an optional field.
        meant = (
            "default" if "default" in value and "null" in f"{value.get('anyOf')}{value.get('type')}" else None
        )
        return {
            key: plain(item, from_array)
            for key, item in value.items()
            if key == meant or not is_missing(item)
        }
    if isinstance(value, Sequence) and not isinstance(value, str | bytes):
        return [plain(item, from_array) for item in value]
    # pandas makes floats of a field's integers wherever another row leaves that field out.
    return int(value) if from_array and isinstance(value, float) and value.is_integer() else value


def read_messages(value: Any) -> list[Message]:
    """Messages whose `content` is text and whose calls' `arguments` are dicts. Further keys are kept."""
    items = plain(_decoded(value, "the list of messages"))
    if not isinstance(items, list) or not items:
        raise UserError(f"expected a list of one or more chat messages, got {value!r:.60}")
    return [_message(item, f"message {number}") for number, item in enumerate(items, 1)]


def read_prompt(value: Any) -> str | list[Message]:
    prompt = plain(value)
    if not isinstance(prompt, str | list) or not prompt:
        raise UserError(f"the prompt must be text or a list of chat messages, got {value!r:.60}")
    return prompt if isinstance(prompt, str) else read_messages(prompt)


def read_candidates(value: Any) -> list[str | list[Message]]:
    """Each is a text, or the assistant's reply as a message or a list of messages."""
    candidates = plain(value)
    if not isinstance(candidates, list) or not candidates:
        raise UserError(f"the candidates must be a list of one or more texts, got {value!r:.60}")
    if len(candidates) > MAX_MENU:
        raise UserError(f"the menu has {len(candidates):,} candidates, and the limit is {MAX_MENU:,}")
    return [entry if isinstance(entry, str) else _reply(entry, n) for n, entry in enumerate(candidates)]


def read_tools(value: Any) -> list[dict[str, Any]] | None:
    """JSON schemas, or None for no tools. A Python function is left for the chat template to describe."""
    if is_missing(value) or (isinstance(value, str) and not value.strip()):
        return None
    items = _decoded(plain(value), "tools")
    if not isinstance(items, list | None):
        raise UserError(f"tools must be a list of JSON schemas, got {value!r:.60}")
    return [_tool(item, f"tool {number}") for number, item in enumerate(items or (), 1)] or None


def read_template_arguments(value: Any) -> dict[str, Any]:
    """A row's `chat_template_kwargs`."""
    if is_missing(value) or (isinstance(value, str) and not value.strip()):
        return {}
    return _as_dict(plain(value), "chat_template_kwargs")


def _reply(candidate: Any, index: int) -> list[Message]:
    if not isinstance(candidate, list | dict):
        raise UserError(f"each candidate must be text or the assistant's message, got {candidate!r:.60}")
    try:
        messages = read_messages(candidate if isinstance(candidate, list) else [candidate])
    except UserError as error:
        raise UserError(f"candidate {index}: {error}") from None
    if messages[0]["role"] != "assistant":
        raise UserError(f"candidate {index} must start with the assistant's message, got {candidate!r:.60}")
    return messages


def _message(item: Any, what: str) -> Message:
    message = plain(_as_dict(item, what))
    if "role" not in message and "from" in message:
        role = message.pop("from")
        message |= {"role": _SHAREGPT_ROLES.get(role, role), "content": message.pop("value", None)}
    if not isinstance(message.get("role"), str) or not message["role"]:
        raise UserError(f"{what} has no role: {item!r:.60}")
    calls = _decoded(message.pop("tool_calls", None) or [], f"tool_calls of {what}")
    if not isinstance(calls, list):
        raise UserError(f"tool_calls of {what} must be a list, got {calls!r:.60}")
    content = message.get("content")
    if message["role"] == "tool" and not isinstance(content, str | None) and not _has_parts(content):
        content = json.dumps(content, ensure_ascii=False)
    if content in (None, []) and not calls:
        raise UserError(f"{what} has no content and no tool call: {item!r:.60}")
    message |= _content(content, what)
    if calls:
        message["tool_calls"] = [_call(call, f"a tool call of {what}") for call in calls]
    return message


def _has_parts(content: Any) -> bool:
    kinds = ("text", "image", "image_url", "audio", "video")
    return isinstance(content, list) and any(isinstance(p, dict) and p.get("type") in kinds for p in content)


def _content(content: Any, what: str) -> dict[str, str]:
    """Typed parts are joined, since a text model's template would print the list."""
    if isinstance(content, str | None):
        return {"content": content or ""}
    if not isinstance(content, list):
        raise UserError(f"the content of {what} must be text or a list of text parts, got {content!r:.60}")
    texts = {"content": ""}
    for item in content:
        part = _as_dict(item, f"a part of {what}")
        kind = part.get("type", "text")
        if kind not in ("text", "thinking") or not isinstance(part.get(kind), str):
            raise UserError(f"{what} has a part that is not text, and only text can be scored: {part!r:.60}")
        key = "content" if kind == "text" else "reasoning_content"
        texts[key] = texts.get(key, "") + part[kind]
    return texts


def _call(item: Any, what: str) -> dict[str, Any]:
    call = _as_dict(item, what)
    if "function" not in call:
        call = {"type": "function", "function": call} | ({"id": call.pop("id")} if "id" in call else {})
    function = _as_dict(call["function"], what)
    if not isinstance(function.get("name"), str):
        raise UserError(f"{what} names no function: {item!r:.60}")
    arguments = _as_dict(function.get("arguments") or {}, f"`arguments` in {what}")
    return call | {"function": function | {"arguments": arguments}}


def _tool(item: Any, what: str) -> Any:
    if callable(item):
        return item
    tool = _schema(_as_dict(item, what))
    function = tool.get("function", tool)
    if not isinstance(function, dict) or not (
        function.get("name") or tool.get("type", "function") != "function"
    ):
        raise UserError(f"{what} has no name: {item!r:.60}")
    return tool


def _schema(schema: dict[str, Any], are_properties: bool = False) -> dict[str, Any]:
    """`datasets` writes the parts of a schema that differ between rows to Parquet as JSON text."""
    found = {}
    for key, item in schema.items():
        if (are_properties or key in _SCHEMA_KEYS) and isinstance(item, str) and item.startswith("{"):
            item = _decoded(item, f"`{key}` of a tool")
        found[key] = (
            _schema(item, key == "properties" and not are_properties) if isinstance(item, dict) else item
        )
    return found


def _as_dict(value: Any, what: str) -> dict[str, Any]:
    found = _decoded(value, what) if isinstance(value, str) and value.lstrip().startswith("{") else value
    if not isinstance(found, dict):
        raise UserError(f"{what} must be a dict, got {value!r:.60}")
    return dict(found)


def _decoded(value: Any, what: str) -> Any:
    try:
        return json.loads(value) if isinstance(value, str) else value
    except (ValueError, RecursionError) as error:
        raise UserError(f"{what} is not valid JSON ({error}): {value!r:.60}") from None
