"""A selector's menus as a head takes them: the subsets share their tools' weights."""

from collections.abc import Sequence

from fullgroup.policies.policy_file import PolicyFile
from fullgroup.selection.menus import SelectorMenus
from fullgroup.selection.outcome_table import correct_by_question, question_key
from fullgroup.selection.prompt_format import selector_format
from fullgroup.selection.rewards import reward_table
from fullgroup.selection.selector_prompts import SelectorPrompt
from fullgroup.store.records import Row
from fullgroup.subsets import members
from fullgroup.training.heads.menus import HeadMenus
from fullgroup.training.heads.settings import HeadSettings


def selector_menus(settings: HeadSettings, questions: Sequence[Row], outcomes: Sequence[Row]) -> HeadMenus:
    """Dev picks by accuracy, as it does for any selector."""
    menus, prompt, correct = (
        SelectorMenus(settings),
        SelectorPrompt.of(settings),
        correct_by_question(outcomes),
    )
    dev = menus.rows(questions, "dev")
    for row in dev:
        row["scores"] = row["rewards"] = correct[question_key(row)]
        if settings.reward:
            row["rewards"] = reward_table(row["scores"], **dict(settings.reward), menu=prompt.subsets)
    sets = {prompt.reply(subset): members(subset, range(prompt.tools)) for subset in prompt.subsets.subsets}
    asked = selector_format(settings)
    saved = PolicyFile(policy=settings.arm.policy, prompt_format=asked, tool_names=settings.tool_names)
    return HeadMenus(
        menus.training_rows(questions, outcomes), dev, menus.rows(questions, "test"), saved, sets
    )
