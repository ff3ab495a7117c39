"""The format of a selector's prompts, which is saved with its adapter."""

from fullgroup.models.prompts.templates import shipped
from fullgroup.policies.policy_file import PromptFormat
from fullgroup.selection.selector_prompts import SelectorPrompt
from fullgroup.training.settings import PromptSettings


def selector_format(settings: PromptSettings, has_menu: bool = True) -> PromptFormat:
    prompt = SelectorPrompt.of(settings)
    shared = {"chat": True, "candidates": prompt.menu if has_menu else None}
    if prompt.template not in (None, shipped("selector")):
        return PromptFormat.model_validate(
            shared | {"template": prompt.template, "variables": prompt.variables}
        )
    return PromptFormat.model_validate(shared | {"system": prompt.instructions})
