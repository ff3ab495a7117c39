"""A file of prompts that have no rewards, for a trained policy to rank."""

import json
import re
from pathlib import Path
from typing import Any

from fullgroup.config.reading import Reading
from fullgroup.errors import UserError
from fullgroup.readers.parsed import column_key
from fullgroup.readers.structured import is_json
from fullgroup.readers.tables import InputRow, parse_table, read_content
from fullgroup.readers.text import format_suffix
from fullgroup.tasks.loading import USUAL_COLUMNS
from fullgroup.tasks.prompts import holds_tools, messages_in, template_arguments_in, tools_in

_ROLES = ("prompt", "id", "candidates", "tools", "chat_template_kwargs")


def read_requests(
    path: Path, column: str | None, reading: Reading, exact: bool, trained: str | None = None
) -> list[dict[str, Any]]:
    """Rows for `Policy.rank_rows`. `question_id` is the file's own id, or else counts from 1.

    `trained` is the prompts' column in the policy's training file, which counts as a usual name.
    """
    prompts = (column,) if column else (*filter(None, [trained]), *USUAL_COLUMNS["prompt"])
    content = read_content(path, reading)
    if (
        isinstance(content, str)
        and not (column or reading.delimiter or reading.header)
        and _is_a_list(content, path, prompts)
    ):
        lines = [line if exact else line.strip() for line in content.split("\n") if line.strip()]
        return [{"question_id": str(number), "prompt": line} for number, line in enumerate(lines, 1)]
    names = {role: USUAL_COLUMNS[role] for role in _ROLES} | {"prompt": prompts}
    table = parse_table(content, path, [name for group in names.values() for name in group], reading)
    found = {role: table.find(*group) for role, group in names.items()}
    if found["prompt"] is None:
        raise UserError(
            f"{path}: there is no column {names['prompt'][0]!r}, only {table.columns!r:.300}; name the "
            "prompts' with --column, or give a .txt file with one prompt a line"
        )
    if found["tools"] and not holds_tools(table, found["tools"]):
        found["tools"] = None
    return [_request(row, number, found, exact) for number, row in enumerate(table, 1)]


def _is_a_list(text: str, path: Path, names: tuple[str, ...]) -> bool:
    """One prompt a line: text whose name promises no format, and whose first line is no header."""
    header = map(column_key, re.split(r"[,;\t|]", text.strip().partition("\n")[0].replace('"', "")))
    is_plain = format_suffix(path) in ("", ".txt") and text.strip() and not is_json(text, ".txt")
    return bool(is_plain) and set(header).isdisjoint(map(column_key, names))


def _request(row: InputRow, number: int, columns: dict[str, Any], exact: bool) -> dict[str, Any]:
    tools = tools_in(row, columns["tools"])
    return {
        "question_id": row.text(columns["id"]) if columns["id"] else str(number),
        "prompt": messages_in(row, columns["prompt"]) or row.text(columns["prompt"], exact),
        "candidates": row.texts(columns["candidates"], exact) if columns["candidates"] else None,
        "tools": tools and json.dumps(tools),  # as text, in which a null is not taken for padding
        "chat_template_kwargs": template_arguments_in(row, columns["chat_template_kwargs"]),
    }
