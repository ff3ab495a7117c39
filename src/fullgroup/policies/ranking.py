"""Ranking with a trained policy: `rank_candidates` for one prompt, and `Policy` for many."""

import warnings
from collections.abc import Iterable, Iterator, Mapping, Sequence
from pathlib import Path
from threading import Lock
from typing import Any, NamedTuple, Self

import torch

from fullgroup.config.policies import load_policy
from fullgroup.errors import UserError
from fullgroup.models.hub.onednn import speed_up
from fullgroup.models.hub.pretrained import find_file, find_tokenizer, hub_options, renderer_for
from fullgroup.models.prompts.conversation import is_missing, plain, read_candidates, read_prompt
from fullgroup.models.prompts.rendering import Prompt
from fullgroup.models.scoring.budget import resolve_budget
from fullgroup.models.scoring.lora import fuse_lora
from fullgroup.models.scoring.shared_start import SharedStart
from fullgroup.policies.base import MenuPolicy
from fullgroup.policies.encoding import naming_row
from fullgroup.policies.model_policy import assumed_policy, policy_of
from fullgroup.policies.policy_file import POLICY_FILE, PolicyFile, check_temperature

_PROMPTS_AT_ONCE = 128
_CPU_BUDGET = 384
"""Attention under a tree's mask is quadratic in the length of a pass, which shows on a CPU."""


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
    saved = policy_of(model) if source is None else _saved_policy(source, {}) or assumed_policy(source, {})
    check_temperature(temperature := saved.temperature if temperature is None else temperature)
    chosen = load_policy(saved.policy if policy is None else policy)
    read_prompt(prompt), read_candidates(candidates)  # before a model is loaded for nothing
    if source is not None:
        model = _load(chosen, source, {})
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
    return _best_first(candidates, chosen.log_q(scores, menu, temperature))


class Policy:
    """A trained adapter that is loaded once, and whose prompts get the format that they had in training."""

    def __init__(
        self, model: Any, tokenizer: Any, saved: PolicyFile, token_budget: int | None = None
    ) -> None:
        self.model, self.tokenizer, self.saved = speed_up(fuse_lora(model.eval())), tokenizer, saved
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

    @classmethod
    def from_pretrained(
        cls,
        folder: str | Path,
        base: str | Path | None = None,
        token_budget: int | None = None,
        **options: Any,
    ) -> Self:
        """An adapter or a whole model, by folder or hub id. `options` go to transformers' `from_pretrained`.

        `base` stands in for the base model that the adapter names, as when that has moved.
        """
        found = _saved_policy(folder, options)
        saved = found or assumed_policy(folder, options)
        model = _load(load_policy(saved.policy), folder, options, base)
        if found is None:
            warnings.warn(
                f"{folder} has no {POLICY_FILE}, so its policy is taken to be `{saved.policy}`, and prompts "
                "go to it as they are given, with no system message or chat template around a text",
                stacklevel=2,
            )
        return cls(model, find_tokenizer(model, folder, options, "tokenizer"), saved, token_budget)

    @property
    def candidates(self) -> list[Any] | None:
        """The menu that it was trained on, if there was one."""
        return self.saved.prompt_format.candidates

    def rank(self, prompts: Any, candidates: Any = None) -> list[list[Ranked]]:
        """For each prompt its candidates, best first. `candidates` is one menu, or a menu for each prompt."""
        listed = plain(list(prompts) if isinstance(prompts, Iterator) else prompts)
        if not isinstance(listed, list) or any(isinstance(prompt, dict) for prompt in listed):
            raise UserError(f"prompts must be a list of texts or of chats; put {prompts!r:.60} in a list")
        menus = plain(candidates)
        if not (isinstance(menus, list) and menus and all(map(_is_menu, menus))):
            menus = [menus] * len(listed)
        elif len(menus) != len(listed):
            raise UserError(f"there are {len(listed)} prompts but {len(menus)} menus")
        return list(
            self.rank_rows({"prompt": p, "candidates": m} for p, m in zip(listed, menus, strict=True))
        )

    def choose(self, prompts: Any, candidates: Any = None) -> list[Any]:
        """The best candidate for each prompt."""
        return [ranking[0].candidate for ranking in self.rank(prompts, candidates)]

    def rank_rows(self, rows: Iterable[Mapping[str, Any]]) -> Iterator[list[Ranked]]:
        """The same for rows as the trainer takes them. All are checked before the first is scored."""
        asked = [self._as_trained(row, index) for index, row in enumerate(rows)]
        distinct: dict[tuple[tuple[int, ...], ...], list[list[int]]] = {}
        menus = [
            (prompt, distinct.setdefault(tuple(map(tuple, menu)), menu))
            for prompt, menu in self._policy.encode(enumerate(asked), self._renderer, self.model.config)
        ]
        for first in range(0, len(menus), _PROMPTS_AT_ONCE):
            part = slice(first, first + _PROMPTS_AT_ONCE)
            prompts, candidates = zip(*menus[part], strict=True)
            longest = max(len(prompt) + max(map(len, menu)) for prompt, menu in menus[part])
            with self._lock, torch.no_grad(), self._start.of(prompts, longest) as shared:
                own = [prompt[shared:] for prompt in prompts]
                found = self._policy.score(self.model, own, candidates, self._budget)
            for row, scores, menu in zip(asked[part], found, candidates, strict=True):
                yield _best_first(row["candidates"], self._policy.log_q(scores, menu, self.saved.temperature))

    def _as_trained(self, row: Mapping[str, Any], index: int) -> Mapping[str, Any]:
        trained = self.saved.prompt_format
        given = {key: value for key, value in row.items() if not is_missing(value)}
        if "candidates" not in given and trained.candidates is None:
            raise UserError("this adapter was not trained on one menu, so give the candidates")
        with naming_row(row, index):
            prompt = trained.prompt(given.get("prompt"), plain(given.get("candidates")))
        return {"candidates": trained.candidates, "tools": trained.tools} | given | {"prompt": prompt}


def _is_menu(item: Any) -> bool:
    """A list of messages is one candidate."""
    return isinstance(item, list) and not (item and all(isinstance(part, dict) for part in item))


def _saved_policy(source: str | Path, options: Mapping[str, Any]) -> PolicyFile | None:
    found = find_file(str(source), POLICY_FILE, **hub_options(options))
    return PolicyFile.read(found) if found else None


def _load(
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


def _best_first(candidates: Any, log_q: torch.Tensor) -> list[Ranked]:
    if log_q.isnan().any():
        raise UserError("the model's scores are not numbers; if its dtype is float16, try another")
    return sorted(map(Ranked, plain(candidates), log_q.exp().tolist()), key=lambda entry: -entry.probability)
