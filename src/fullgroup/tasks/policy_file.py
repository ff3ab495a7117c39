"""How a task's policy was asked."""

import json

from fullgroup.models.prompts.templates import shipped
from fullgroup.pipeline.planned import PlannedJob
from fullgroup.tasks.menus import read_menus
from fullgroup.training.policy_file import PromptFormat
from fullgroup.training.settings import Exporting


def asking(job: PlannedJob) -> PromptFormat:
    task, rows = job.settings_as(Exporting), read_menus(job, "train")
    common = PromptFormat.common(row | {"tools": json.dumps(row.get("tools"))} for row in rows)
    assert common is not None
    system = {"role": "system", "content": task.system} if task.system else common.system
    own = None if task.template == shipped("task") else task.template
    return common.model_copy(update={"chat": task.chat, "trim": task.trim, "system": system, "template": own})
