"""What can be known of a model before any job waits for a GPU. Imports no torch."""

from dataclasses import replace

from fullgroup.config.base import Section
from fullgroup.config.compute import Compute
from fullgroup.config.models import Model
from fullgroup.config.study import Study
from fullgroup.models.engines.base import PROBE_TOOL, Request
from fullgroup.models.hub.handle import ModelHandle
from fullgroup.parts import load_part
from fullgroup.store.plugins import load_object

_CHAT = [{"role": "system", "content": "Be brief."}, {"role": "user", "content": "Say yes."}]


class ModelUse(Section):
    """What a study needs of one model. Its download job finds this in `runtime["use"]`."""

    model: Model
    replies: bool = True
    """False for an encoder."""
    chats: list[Request] = []
    """A tiny request for each way in which the study chats with it, with the real ones' fields."""

    @classmethod
    def of(cls, study: Study, name: str) -> "ModelUse":
        model, chats = study.models[name], []
        sections = {section for section, _, arm in study.arms() if arm.model == name}
        seated = [agent for _, agent in study.dining.agents_named()] if study.dining else []
        if study.dining and ("dining" in sections or name in (*study.dining.untrained, *seated)):
            protocol = study.dining.protocol_of(name)
            calls = protocol.reply == "tool" or (protocol.reply == "auto" and model.endpoint)
            tokens = protocol.reply_tokens + protocol.thinking_tokens
            chats.append(Request(_CHAT, tokens, protocol.temperature, tools=[PROBE_TOOL] if calls else None))
        reasoners = study.selection.reasoners.values() if study.selection else ()
        chats += [Request(_CHAT, reasoner.max_tokens) for reasoner in reasoners if reasoner.model == name]
        chats += [Request(_CHAT, 1)] if "selection" in sections else []
        tasks = [task for key, task in study.tasks.items() if f"tasks.{key}" in sections]
        chats += [Request(_CHAT if task.system else _CHAT[1:], 1) for task in tasks if task.chat]
        return cls(model=model, replies=bool(chats or tasks), chats=chats)


def check_model(handle: ModelHandle, use: ModelUse) -> str | None:
    """Gives the name under which an endpoint answered. A check shapes no result, so it is loaded by path."""
    if (endpoint := use.model.endpoint) is None:
        load_object("fullgroup.models.hub.tokenizer_check:check_tokenizer")(handle, use)
        return None
    impatient = endpoint.model_copy(update={"retries": min(endpoint.retries, 3)})
    handle = replace(handle, settings=use.model.model_copy(update={"endpoint": impatient}))
    answers = list(load_part("engine", "endpoint")(handle, Compute()).stream(use.chats, None))
    return next((reply.answered_by for _, reply in answers), None)
