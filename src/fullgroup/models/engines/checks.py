"""Checks a model's tokenizer or endpoint before any job waits for a GPU. Imports no torch."""

from dataclasses import replace

from fullgroup.config.base import Section
from fullgroup.config.compute import Compute
from fullgroup.config.models import Model
from fullgroup.models.encoders.spec import EncoderSpec
from fullgroup.models.engines.base import Request
from fullgroup.models.hub.handle import ModelHandle
from fullgroup.parts import load_part


class ModelUse(Section):
    """What a study needs of one model. Its download job finds this in `runtime["use"]`."""

    model: Model
    replies: bool = True
    """False for an encoder."""
    embeds: bool = False
    """Only heads read it."""
    chats: list[Request] = []
    """A tiny request for each way in which the study chats with it, with the real ones' fields."""


def check_model(handle: ModelHandle, use: ModelUse) -> str | None:
    """Gives the name under which an endpoint answered."""
    if use.embeds:
        from fullgroup.models.encoders.tokens import TextTokenizer  # it needs tokenizers

        TextTokenizer(handle.folder, EncoderSpec.of(handle.folder, use.model))(["the answer is left 2"])
        return None
    if (endpoint := use.model.endpoint) is None:
        from fullgroup.models.engines.tokenizer_check import check_tokenizer  # it needs transformers

        check_tokenizer(handle, use.replies, use.chats)
        return None
    impatient = endpoint.model_copy(update={"retries": min(endpoint.retries, 3)})
    handle = replace(handle, settings=use.model.model_copy(update={"endpoint": impatient}))
    answers = list(load_part("engine", "endpoint")(handle, Compute()).stream(use.chats, None))
    return next((reply.answered_by for _, reply in answers), None)
