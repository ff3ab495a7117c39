"""Tries a model's tokenizer, as jobs will load it, on each kind of prompt that the study uses."""

from typing import Any

from transformers import EsmConfig, EsmTokenizer

from fullgroup.errors import UserError
from fullgroup.models.engines.base import Request
from fullgroup.models.engines.tokens import Codec
from fullgroup.models.hub.handle import ModelHandle
from fullgroup.models.hub.loading import load_config, load_tokenizer
from fullgroup.models.hub.nucleotide_transformer import is_nucleotide_transformer

TEXT = "the answer is left 2"
DNA = "ACGTTGCAGGCC"


def check_tokenizer(handle: ModelHandle, replies: bool, chats: list[Request]) -> None:
    try:
        flaw = _language_flaw(handle, chats) if replies else _encoder_flaw(handle)
    except UserError:
        raise
    except Exception as error:  # a template or a repository's own code may raise anything
        flaw = f"fails ({type(error).__name__}: {' '.join(str(error).split())[:400]})"
    if flaw:
        raise UserError(f"the tokenizer of {handle.settings.source} {flaw}")


def _encoder_flaw(handle: ModelHandle) -> str | None:
    if is_nucleotide_transformer(handle.folder):
        tokenizer = EsmTokenizer.from_pretrained(handle.folder)
        config = EsmConfig.from_json_file(handle.folder / "config.json")
    else:
        tokenizer, config = load_tokenizer(handle), load_config(handle)
    return _empty(tokenizer) or _beyond(tokenizer, config, tokenizer(DNA)["input_ids"])


def _language_flaw(handle: ModelHandle, chats: list[Request]) -> str | None:
    tokenizer = load_tokenizer(handle)
    if flaw := _empty(tokenizer):
        return flaw
    if chats and not tokenizer.chat_template:
        return "has no chat template; use an instruction-tuned model, or in a task `chat: false`"
    plain = tokenizer(TEXT, add_special_tokens=False)["input_ids"]
    back = tokenizer.decode(plain, clean_up_tokenization_spaces=False)
    # A model of text prompts may know another alphabet, such as DNA's.
    if back.strip() != TEXT and (chats or (plain and tokenizer.unk_token_id not in plain)):
        return f"turns {TEXT!r} into {back!r}, so replies could not be read"
    codec = Codec(handle)
    if not codec.stops:
        return "has no end token, so a reply could not end; set `eos_token` in its tokenizer_config.json"
    ids = [*codec.renderer.ids(TEXT), codec.renderer.end_of_turn or 0]
    for request in chats:
        if flaw := _template_flaw(codec, request.prompt, bool(request.tools)):
            return flaw
        ids += codec.renderer.ids(request.prompt, request.tools)
    return _beyond(tokenizer, codec.config, ids)


def _template_flaw(codec: Codec, chat: Any, needs_tools: bool) -> str | None:
    shown = codec.renderer.text(chat)
    if lost := [message["role"] for message in chat if message["content"] not in shown]:
        return f"has a chat template that leaves out the {lost[0]} message"
    if needs_tools and not codec.supports_tools:
        return "has a chat template without tools; set dining.protocol.reply to tagged or bare"
    return None


def _empty(tokenizer: Any) -> str | None:
    """What transformers makes of a folder that lacks the tokenizer's files."""
    if len(tokenizer) <= len(set(tokenizer.all_special_ids)):
        return "has no vocabulary; copy the tokenizer's files into the model's folder"
    return None


def _beyond(tokenizer: Any, config: Any, ids: list[int]) -> str | None:
    """Only tokens in use count: some sound models have added tokens that their embeddings lack."""
    size = getattr(config.get_text_config(), "vocab_size", None)
    if size is None or max(ids, default=0) < size:
        return None
    return (
        f"gives {tokenizer.convert_ids_to_tokens(max(ids))!r} the id {max(ids):,}, and the model has only "
        f"{size:,} tokens; the two do not belong together, or this transformers misreads the tokenizer"
    )
