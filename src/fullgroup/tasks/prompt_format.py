"""The format of a task's prompts, which is saved with its policy's adapter."""

import json
from collections.abc import Iterable

from fullgroup.models.prompts.templates import shipped
from fullgroup.policies.policy_file import PromptFormat
from fullgroup.store.records import Row
from fullgroup.training.settings import ExportSettings


def task_format(task: ExportSettings, rows: Iterable[Row]) -> PromptFormat:
    common = PromptFormat.common(row | {"tools": json.dumps(row.get("tools"))} for row in rows)
    assert common is not None
    system = {"role": "system", "content": task.system} if task.system else common.system
    own = None if task.template == shipped("task") else task.template
    return common.model_copy(update={"chat": task.chat, "trim": task.trim, "system": system, "template": own})
