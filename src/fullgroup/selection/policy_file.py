"""How a selector was asked."""

from fullgroup.models.prompts.templates import shipped
from fullgroup.pipeline.planned import PlannedJob
from fullgroup.selection.selector_prompts import SelectorPrompt
from fullgroup.training.policy_file import PromptFormat
from fullgroup.training.settings import PromptSettings


def asking(job: PlannedJob) -> PromptFormat:
    prompt = SelectorPrompt.of(job.settings_as(PromptSettings))
    if prompt.template not in (None, shipped("selector")):
        return PromptFormat(
            chat=True, candidates=[*prompt.menu], template=prompt.template, variables=prompt.variables
        )
    return PromptFormat(chat=True, system={**prompt.instructions}, candidates=[*prompt.menu])
