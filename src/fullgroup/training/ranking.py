"""Using a trained policy."""

import warnings
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any, NamedTuple

import torch

from fullgroup.models.conversation import plain, read_candidates, read_prompt
from fullgroup.models.pretrained import find_tokenizer, load_pretrained, renderer_for
from fullgroup.models.prompts import Prompt
from fullgroup.models.scoring import score_candidates
from fullgroup.training.examples import checked_menu, repeated_candidate
from fullgroup.training.policy import check_temperature, menu_policy


class Ranked(NamedTuple):
    candidate: Any
    """A text, or messages if it was given so."""
    probability: float


@torch.no_grad()
def rank_candidates(
    model: Any,
    prompt: Prompt,
    candidates: Sequence[Any],
    tokenizer: Any = None,
    temperature: float = 1.0,
    enable_thinking: bool = False,
    tools: Any = None,
    chat_template_kwargs: Mapping[str, Any] | None = None,
) -> list[Ranked]:
    """The candidates, best first, with the probabilities that `FGPOTrainer` trains.

    `model` is a model, or the name or folder of a model or adapter. A name is loaded anew at each call.
    """
    check_temperature(temperature)
    read_prompt(prompt), read_candidates(candidates)  # before a model is loaded for nothing
    source = model if isinstance(model, str | Path) else None
    if source is not None:
        model = load_pretrained(source, {"dtype": None if torch.cuda.is_available() else "float32"})
        model.to("cuda" if torch.cuda.is_available() else "cpu")
    if tokenizer is None:
        tokenizer = find_tokenizer(model, source, {}, "tokenizer")
    row = {
        "prompt": prompt,
        "candidates": candidates,
        "tools": tools,
        "chat_template_kwargs": chat_template_kwargs,
    }
    ids, menu = checked_menu(row, renderer_for(model, tokenizer, enable_thinking, None), model.config)
    if repeated := repeated_candidate(row, (ids, menu)):
        warnings.warn(repeated, stacklevel=3)
    (scores,) = score_candidates(model, [ids], [menu])
    q = menu_policy(scores, scores.new_tensor([len(entry) for entry in menu]), temperature).exp().tolist()
    return sorted(map(Ranked, plain(candidates), q), key=lambda entry: -entry.probability)
