"""The format of a selector's prompts, which is saved with its adapter."""

from fullgroup.models.prompts.templates import shipped
from fullgroup.policies.policy_file import PromptFormat
from fullgroup.selection.selector_prompts import SelectorPrompt
from fullgroup.training.settings import PromptSettings


def selector_format(settings: PromptSettings) -> PromptFormat:
    prompt = SelectorPrompt.of(settings)
    if prompt.template not in (None, shipped("selector")):
        return PromptFormat(
            chat=True, candidates=[*prompt.menu], template=prompt.template, variables=prompt.variables
        )
    return PromptFormat(chat=True, system={**prompt.instructions}, candidates=[*prompt.menu])
