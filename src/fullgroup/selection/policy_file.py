"""How a selector was asked."""

from fullgroup.models.templates import shipped
from fullgroup.selection.selector_prompts import SelectorPrompt
from fullgroup.store.job import Job
from fullgroup.training.policy_file import Asking
from fullgroup.training.settings import Posing


def asking(job: Job) -> Asking:
    prompt = SelectorPrompt.of(job.settings_as(Posing))
    if prompt.template not in (None, shipped("selector")):
        return Asking(
            chat=True, candidates=[*prompt.menu], template=prompt.template, variables=prompt.variables
        )
    return Asking(chat=True, system={**prompt.instructions}, candidates=[*prompt.menu])
