"""Chat messages, tools and the chat template's arguments from a table's cells."""

import re
from collections.abc import Callable
from difflib import get_close_matches
from typing import Any, TypeVar

from fullgroup.errors import UserError
from fullgroup.models.prompts.conversation import Message, read_messages, read_template_arguments, read_tools
from fullgroup.readers.tables import InputRow, InputTable

T = TypeVar("T")
Prompt = str | list[Message]

ROLES = ("system", "developer", "user", "assistant", "tool")
MISTAKEN_ROLES = {"human": "user", "gpt": "assistant", "ai": "assistant", "bot": "assistant"}
# The first dict starts with a message's key, or the list ends the text and has a user's message. `datasets`
# may print each message as a text of JSON.
WRITTEN_MESSAGES = re.compile(
    r"""\s*\[\s*'?\{\s*["']((role|content)["']|(?=.*["'](content|value)["']:)"""
    r"""(?=.*["'](role|from)["']: *["'](user|human)["']).*\]\s*$)""",
    re.DOTALL,
)


def holds_tools(table: InputTable, column: str) -> bool:
    """A column called `tools` may also hold plain names or notes."""
    return any(_is_schema(row.value(column)) for row in table)


def _is_schema(cell: Any) -> bool:
    first = cell[0] if isinstance(cell, list) and cell else cell
    return isinstance(first, dict) or (isinstance(first, str) and bool(re.match(r"""[\s\["']*\{""", first)))


def messages_in(row: InputRow, column: str) -> list[Message] | None:
    """None for a text."""
    cell = row.value(column)
    if not (isinstance(cell, list) or (isinstance(cell, str) and WRITTEN_MESSAGES.match(cell))):
        return None
    messages = _read(row, column, read_messages, row.nested(column))
    if messages[-1].get("tool_calls"):
        raise row.error(
            f"{column} ends with a tool call, which no candidate can continue; add the tool's reply"
        )
    return [
        {"role": _role(row, f"message {number} of {column}", message.pop("role")), "content": ""} | message
        for number, message in enumerate(messages, 1)
    ]


def tools_in(row: InputRow, column: str | None) -> list[dict[str, Any]] | None:
    return _read(row, column, read_tools, _stored(row, column)) if column else None


def template_arguments_in(row: InputRow, column: str | None) -> dict[str, Any] | None:
    return _read(row, column, read_template_arguments, _stored(row, column)) or None if column else None


def _stored(row: InputRow, column: str) -> Any:
    """JSON stays text, in which a null is meant and is no padding."""
    cell = row.value(column)
    return row.nested(column) if isinstance(cell, str) and re.match(r"\s*(\[\s*)?(\{\s*)?'", cell) else cell


def _read(row: InputRow, column: str, read: Callable[[Any], T], value: Any) -> T:
    try:
        return read(value)
    except UserError as error:
        raise row.error(f"in {column}, {error}") from None


def _role(row: InputRow, what: str, given: str) -> str:
    """A chat template may have roles of its own, but most skip a misspelt one without a word."""
    if (role := given.strip().lower()) in ROLES:
        return role
    if meant := MISTAKEN_ROLES.get(role) or "".join(get_close_matches(role, ROLES, n=1, cutoff=0.75)):
        raise row.error(f"{what} has the role {given!r}; did you mean {meant!r}?")
    return given
