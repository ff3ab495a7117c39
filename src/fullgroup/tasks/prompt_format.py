"""The format of a task's prompts, and how its file was read. Both are saved with its policies."""

import json
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any

from fullgroup.models.prompts.templates import shipped
from fullgroup.policies.policy_file import PromptFormat
from fullgroup.store.records import Row, read_provenance
from fullgroup.training.settings import ExportSettings


def task_reading(menus: Path) -> dict[str, Any]:
    """The task's keys that made this record."""
    return read_provenance(menus)["settings"]["data"]


def file_format(task: Mapping[str, Any], rows: Sequence[Row]) -> PromptFormat:
    """From the task's keys `chat`, `trim` and `system`, and its training menus."""
    distinct = {_form(row): row for row in rows}.values()
    common = PromptFormat.common(row | {"tools": json.dumps(row.get("tools"))} for row in distinct)
    assert common is not None
    system = {"role": "system", "content": task["system"]} if task.get("system") else common.system
    trim = task["chat"] if task.get("trim") is None else task["trim"]
    return common.model_copy(update={"chat": task["chat"], "trim": trim, "system": system})


def task_format(task: ExportSettings, rows: Sequence[Row]) -> PromptFormat:
    own = None if task.template == shipped("task") else task.template
    return file_format(dict(task), rows).model_copy(update={"template": own})


def _form(row: Row) -> tuple[int, str]:
    """Rows that are alike in this have the same prompt format."""
    start = None if isinstance(prompt := row["prompt"], str) else prompt[:-1][:1]
    return id(row["candidates"]), repr((start, row.get("tools"), row.get("chat_template_kwargs")))
