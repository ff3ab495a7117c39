"""Checks the token ids that a caller gives the scorer."""

from collections.abc import Sequence, Sized
from itertools import chain
from numbers import Integral
from typing import Any

from fullgroup.errors import UserError
from fullgroup.models.prompts.rendering import require_fit
from fullgroup.models.scoring.adapter_scope import virtual_tokens
from fullgroup.models.scoring.tree import Tokens


def require_menus(model: Any, prompts: Sequence[Tokens], candidates: Sequence[Sequence[Tokens]]) -> None:
    if len(prompts) != len(candidates):
        raise UserError(f"there are {len(prompts)} prompts but {len(candidates)} menus")
    readable = model.get_input_embeddings().weight.shape[0]
    # Not by `out_features`, which PEFT gets wrong in its tied copy of the layer.
    rows: Any = getattr(model.get_output_embeddings(), "weight", None)
    writable = min(readable, len(rows)) if getattr(rows, "ndim", 0) == 2 else readable
    virtual = virtual_tokens(model)
    for index, (prompt, menu) in enumerate(zip(prompts, candidates, strict=True)):
        _require_ids(as_list(prompt), readable, f"prompt {index}")
        if not isinstance(menu, Sized) or isinstance(menu, str):
            raise UserError(f"the menu of prompt {index} is {menu!r:.40}; give a list of token ids for each")
        if not len(menu):
            raise UserError(f"prompt {index} has no candidates")
        replies = [as_list(candidate) for candidate in menu]
        listed = all(isinstance(reply, list | tuple) and reply for reply in replies)
        if not (listed and _ordinary(list(chain.from_iterable(replies)), writable)):
            for position, reply in enumerate(replies):
                _require_ids(reply, writable, f"candidate {position} of prompt {index}")
        try:
            require_fit(model.config, virtual + len(prompt) + max(map(len, replies)))
        except UserError as error:
            raise UserError(f"prompt {index}: {error}") from None


def as_list(tokens: Any) -> Any:
    return tokens.tolist() if hasattr(tokens, "tolist") else tokens


def _ordinary(tokens: Tokens, vocabulary: int) -> bool:
    """The usual case, at C speed."""
    return set(map(type, tokens)) == {int} and min(tokens) >= 0 and max(tokens) < vocabulary


def _require_ids(tokens: Any, vocabulary: int, name: str) -> None:
    if isinstance(tokens, str | bytes):
        raise UserError(f"{name} is text; give token ids, or use rank_candidates")
    if not isinstance(tokens, Sequence):
        raise UserError(f"{name} is {tokens!r:.40}, not a list of token ids")
    if not tokens:
        raise UserError(f"{name} is empty")
    if not _ordinary(tokens, vocabulary):
        for position, token in enumerate(map(as_list, tokens)):
            if fault := _fault(token, vocabulary):
                raise UserError(f"{name} has {token!r:.40} at position {position}, {fault}")


def _fault(token: Any, vocabulary: int) -> str | None:
    if isinstance(token, bool) or not isinstance(token, Integral):
        return f"a {type(token).__name__}; token ids are integers"
    if token == -100:
        return "which marks a label to ignore; give token ids, without padding"
    if not 0 <= int(token) < vocabulary:
        return f"outside the model's vocabulary of {vocabulary:,} ids; is the tokenizer this model's?"
    return None
