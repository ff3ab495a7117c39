"""How a philosopher was asked."""

from fullgroup.dining.game import Game
from fullgroup.dining.prompts import menu_replies, messages, template_form, tools
from fullgroup.errors import UserError
from fullgroup.models.handle import ModelHandle
from fullgroup.models.loading import load_tokenizer
from fullgroup.models.prompts import Renderer
from fullgroup.store.job import Job
from fullgroup.training.policy_file import Asking
from fullgroup.training.settings import Exporting


def asking(job: Job) -> Asking:
    renderer = Renderer(load_tokenizer(ModelHandle.of(job)))
    form = template_form(job.settings_as(Exporting).reply, renderer)
    try:
        replies = menu_replies(renderer, form)
    except UserError:  # a model that played in `free` mode may have calls that cannot be listed
        replies = None
    system, offered = messages(Game(2, 2), 0, form)[0], tools(form)
    return Asking.model_validate({"chat": True, "system": system, "tools": offered, "candidates": replies})
