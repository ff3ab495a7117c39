"""The format of a philosopher's prompts, which is saved with its adapter."""

from fullgroup.dining.game import Game
from fullgroup.dining.prompts import menu_replies, messages, template_form, tools, written_replies
from fullgroup.dining.settings import ProtocolSettings
from fullgroup.errors import UserError
from fullgroup.models.hub.handle import ModelHandle
from fullgroup.models.prompts.rendering import Renderer
from fullgroup.policies.policy_file import PromptFormat
from fullgroup.training.settings import ExportSettings


def philosopher_format(arm: ExportSettings, model: ModelHandle) -> PromptFormat:
    form, replies = (
        (arm.reply, written_replies(arm.reply))
        if arm.reply in ("bare", "tagged")
        else _by_template(arm, model)
    )
    *start, _ = messages(Game(2, 2), 0, form, ProtocolSettings(show_meals=False, template=arm.template))
    system, offered = next(iter(start), None), tools(form)
    return PromptFormat.model_validate(
        {"chat": True, "system": system, "tools": offered, "candidates": replies}
    )


def _by_template(arm: ExportSettings, model: ModelHandle) -> tuple[str, list[str] | None]:
    from fullgroup.models.hub.loading import load_tokenizer  # which imports torch

    renderer = Renderer(load_tokenizer(model))
    form = template_form(arm.reply, renderer)
    try:
        return form, menu_replies(renderer, form)
    except UserError:  # a model that played in `free` mode may have calls that cannot be listed
        return form, None
