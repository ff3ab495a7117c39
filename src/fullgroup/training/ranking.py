"""Using a trained policy."""

import warnings
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any, NamedTuple

import torch

from fullgroup.errors import UserError
from fullgroup.models.hub.pretrained import (
    find_file,
    find_tokenizer,
    hub_options,
    load_pretrained,
    renderer_for,
)
from fullgroup.models.prompts.conversation import plain, read_candidates, read_prompt
from fullgroup.models.prompts.rendering import Prompt
from fullgroup.models.scoring.candidates import score_candidates
from fullgroup.models.scoring.forks import fork_logits
from fullgroup.models.scoring.tree import Tokens
from fullgroup.training.examples import checked_menu, repeated_candidate
from fullgroup.training.policy import check_policy, check_temperature, menu_policy
from fullgroup.training.policy_file import POLICY_FILE, PolicyFile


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
    policy: str | None = None,
) -> list[Ranked]:
    """The candidates, best first, with the probabilities that `FGPOTrainer` trains.

    `model` is a model, or the name or folder of a model or adapter. A name is loaded anew at each call.
    `policy` is `mean`, unless it is given or the folder says otherwise.
    """
    check_temperature(temperature)
    check_policy("mean" if policy is None else policy)
    read_prompt(prompt), read_candidates(candidates)  # before a model is loaded for nothing
    source = model if isinstance(model, str | Path) else None
    if source is not None:
        model, saved = load_for_ranking(source, {}), saved_policy(source, {})
        policy = policy or (saved.policy if saved else None)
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
    return best_first(candidates, probabilities(model, [ids], [menu], policy or "mean", temperature)[0])


def load_for_ranking(source: str | Path, options: Mapping[str, Any], base: str | Path | None = None) -> Any:
    on_gpu = torch.cuda.is_available()
    try:
        model = load_pretrained(source, {"dtype": None if on_gpu else "float32", **options}, base=base)
    except UserError:
        raise
    except (OSError, ValueError) as error:
        raise UserError(f"cannot load {source} as a model or an adapter: {error!s:.300}") from None
    return model.to("cuda") if on_gpu and "device_map" not in options else model


def saved_policy(source: str | Path, options: Mapping[str, Any]) -> PolicyFile | None:
    found = find_file(str(source), POLICY_FILE, **hub_options(options))
    return PolicyFile.read(found) if found else None


def probabilities(
    model: Any,
    prompts: Sequence[Tokens],
    menus: Sequence[Sequence[Tokens]],
    policy: str,
    temperature: float,
    token_budget: int | None = None,
) -> list[list[float]]:
    if policy == "constrained":
        log_qs = [
            logits.log_policy(temperature) for logits in fork_logits(model, prompts, menus, token_budget)
        ]
    else:
        log_qs = [
            menu_policy(
                scores, scores.new_tensor([len(e) if policy == "mean" else 1 for e in menu]), temperature
            )
            for menu, scores in zip(menus, score_candidates(model, prompts, menus, token_budget), strict=True)
        ]
    if any(log_q.isnan().any() for log_q in log_qs):
        raise UserError("the model's scores are not numbers; if its dtype is float16, try another")
    return [log_q.exp().tolist() for log_q in log_qs]


def best_first(candidates: Any, q: Sequence[float]) -> list[Ranked]:
    return sorted(map(Ranked, plain(candidates), q), key=lambda entry: -entry.probability)
