"""Ranking with a language model: `rank_candidates` for one prompt, and the ranker that `Policy` uses."""

from collections.abc import Iterator, Mapping, Sequence
from pathlib import Path
from threading import Lock
from typing import Any

import torch

from fullgroup.config.policies import load_policy
from fullgroup.errors import UserError
from fullgroup.models.hub.onednn import speed_up
from fullgroup.models.hub.pretrained import find_tokenizer, renderer_for
from fullgroup.models.prompts.conversation import read_candidates, read_prompt
from fullgroup.models.prompts.rendering import Prompt
from fullgroup.models.scoring.budget import resolve_budget
from fullgroup.models.scoring.lora import fuse_lora
from fullgroup.models.scoring.shared_start import SharedStart
from fullgroup.policies.base import MenuPolicy
from fullgroup.policies.model_policy import assumed_policy, policy_of
from fullgroup.policies.policy_file import PolicyFile, check_temperature
from fullgroup.policies.ranker import Ranked, Scored, best_first, saved_policy, whole_folder

_PROMPTS_AT_ONCE = 128
_CPU_BUDGET = 384
"""Attention under a tree's mask is quadratic in the length of a pass, which shows on a CPU."""


@torch.no_grad()
def rank_candidates(
    model: Any,
    prompt: Prompt,
    candidates: Sequence[Any],
    tokenizer: Any = None,
    temperature: float | None = None,
    enable_thinking: bool | None = None,
    tools: Any = None,
    chat_template_kwargs: Mapping[str, Any] | None = None,
    policy: str | None = None,
) -> list[Ranked]:
    """The candidates, best first, with the probabilities that `FGPOTrainer` trains.

    `model` is a model, or the name or folder of a model or adapter. A name is loaded anew at each call, and
    its `fullgroup.json` gives the settings that are left out. The prompt is taken as it is.
    """
    source = model if isinstance(model, str | Path) else None
    saved = policy_of(model) if source is None else saved_policy(source, {}) or assumed_policy(source, {})
    check_temperature(temperature := saved.temperature if temperature is None else temperature)
    chosen = load_policy(saved.policy if policy is None else policy)
    read_prompt(prompt), read_candidates(candidates)  # before a model is loaded for nothing
    if chosen.open:
        if source is None:
            raise UserError(f"the policy {policy or saved.policy} is no language model's; give its folder")
        ranker = chosen.open(whole_folder(source, {}), saved, {})
        (found,) = ranker.scores([{"prompt": read_prompt(prompt), "candidates": read_candidates(candidates)}])
        return best_first(candidates, found.log_q, temperature / saved.temperature)
    if source is not None:
        model = load_model(chosen, source, {})
    if tokenizer is None:
        tokenizer = find_tokenizer(model, source, {}, "tokenizer")
    thinking = {} if enable_thinking is None else {"enable_thinking": enable_thinking}
    renderer = renderer_for(model, tokenizer, False, saved.prompt_format.chat_template_kwargs | thinking)
    row = {
        "prompt": prompt,
        "candidates": candidates,
        "tools": saved.prompt_format.tools if tools is None else tools,
        "chat_template_kwargs": chat_template_kwargs,
    }
    ((ids, menu),) = chosen.encode([(0, row)], renderer, model.config)
    (scores,) = chosen.score(model, [ids], [menu], None)
    return best_first(candidates, chosen.log_q(scores, menu, temperature).cpu().double().numpy())


class LanguageModelRanker:
    def __init__(self, model: Any, tokenizer: Any, saved: PolicyFile, token_budget: int | None) -> None:
        self.model, self._temperature = speed_up(fuse_lora(model.eval())), saved.temperature
        with torch.no_grad():
            on_cpu = token_budget is None and model.device.type == "cpu"
            self._budget = _CPU_BUDGET if on_cpu else resolve_budget(model, token_budget)
        # An exported chat template words a prompt too, unless it hears that this has been done.
        options = saved.prompt_format.chat_template_kwargs | (
            {"worded": True} if saved.prompt_format.template else {}
        )
        self._renderer = renderer_for(model, tokenizer, False, options)
        self._policy = load_policy(saved.policy)
        self._start, self._lock = SharedStart(model), Lock()

    def scores(self, rows: Sequence[Mapping[str, Any]]) -> Iterator[Scored]:
        """All are checked before the first is scored."""
        distinct: dict[tuple[tuple[int, ...], ...], list[list[int]]] = {}
        menus = [
            (prompt, distinct.setdefault(tuple(map(tuple, menu)), menu))
            for prompt, menu in self._policy.encode(enumerate(rows), self._renderer, self.model.config)
        ]
        for first in range(0, len(menus), _PROMPTS_AT_ONCE):
            part = slice(first, first + _PROMPTS_AT_ONCE)
            prompts, candidates = zip(*menus[part], strict=True)
            longest = max(len(prompt) + max(map(len, menu)) for prompt, menu in menus[part])
            with self._lock, torch.no_grad(), self._start.of(prompts, longest) as shared:
                own = [prompt[shared:] for prompt in prompts]
                found = self._policy.score(self.model, own, candidates, self._budget)
            for scores, menu in zip(found, candidates, strict=True):
                yield Scored(self._policy.log_q(scores, menu, self._temperature).cpu().double().numpy())


def load_model(
    policy: MenuPolicy[Any], source: str | Path, options: Mapping[str, Any], base: str | Path | None = None
) -> Any:
    on_gpu = torch.cuda.is_available()
    try:
        model = policy.load(source, {"dtype": None if on_gpu else "float32", **options}, base)
    except UserError:
        raise
    except (OSError, ValueError) as error:
        raise UserError(f"cannot load {source} as a model or an adapter: {error!s:.300}") from None
    return model.to("cuda") if on_gpu and "device_map" not in options else model
