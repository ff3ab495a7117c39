"""`Policy`: a trained adapter that is loaded once, and asked as it was trained."""

import warnings
from collections.abc import Iterable, Iterator, Mapping
from pathlib import Path
from threading import Lock
from typing import Any, Self

import torch

from fullgroup.errors import UserError
from fullgroup.models.hub.onednn import speed_up
from fullgroup.models.hub.pretrained import find_tokenizer, renderer_for
from fullgroup.models.prompts.conversation import is_missing, plain
from fullgroup.models.scoring.budget import resolve_budget
from fullgroup.models.scoring.lora import fuse_lora
from fullgroup.models.scoring.shared_start import SharedStart
from fullgroup.training.examples import Row, token_menus
from fullgroup.training.policy_file import POLICY_FILE, PolicyFile
from fullgroup.training.ranking import Ranked, best_first, load_for_ranking, probabilities, saved_policy

_PROMPTS_AT_ONCE = 128
_CPU_BUDGET = 384
"""Attention under a tree's mask costs the square of a pass, which shows on a CPU."""


class Policy:
    def __init__(
        self, model: Any, tokenizer: Any, saved: PolicyFile, token_budget: int | None = None
    ) -> None:
        self.model, self.tokenizer, self.saved = speed_up(fuse_lora(model.eval())), tokenizer, saved
        with torch.no_grad():
            on_cpu = token_budget is None and model.device.type == "cpu"
            self._budget = _CPU_BUDGET if on_cpu else resolve_budget(model, token_budget)
        # An exported chat template words a prompt too, unless it hears that this has been done.
        options = saved.asking.chat_template_kwargs | ({"worded": True} if saved.asking.template else {})
        self._renderer = renderer_for(model, tokenizer, False, options)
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
        model, saved = load_for_ranking(folder, options, base), saved_policy(folder, options)
        if saved is None:
            warnings.warn(
                f"{folder} has no {POLICY_FILE}, so its policy is taken to be `mean`, and prompts go to it "
                "as they are given, with no system message or chat template around a text",
                stacklevel=2,
            )
        return cls(
            model, find_tokenizer(model, folder, options, "tokenizer"), saved or PolicyFile(), token_budget
        )

    @property
    def candidates(self) -> list[Any] | None:
        """The menu that it was trained on, if there was one."""
        return self.saved.asking.candidates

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

    def rank_rows(self, rows: Iterable[Row]) -> Iterator[list[Ranked]]:
        """The same for rows as the trainer takes them. All are checked before the first is scored."""
        asked = [self._as_trained(row, index) for index, row in enumerate(rows)]
        distinct: dict[tuple[tuple[int, ...], ...], list[list[int]]] = {}
        menus = [
            (prompt, distinct.setdefault(tuple(map(tuple, menu)), menu))
            for prompt, menu in token_menus(enumerate(asked), self._renderer, self.model.config)
        ]
        for first in range(0, len(menus), _PROMPTS_AT_ONCE):
            part = slice(first, first + _PROMPTS_AT_ONCE)
            prompts, candidates = zip(*menus[part], strict=True)
            longest = max(len(prompt) + max(map(len, menu)) for prompt, menu in menus[part])
            with self._lock, torch.no_grad(), self._start.of(prompts, longest) as shared:
                own = [prompt[shared:] for prompt in prompts]
                found = probabilities(
                    self.model, own, candidates, self.saved.policy, self.saved.temperature, self._budget
                )
            yield from (best_first(row["candidates"], q) for row, q in zip(asked[part], found, strict=True))

    def _as_trained(self, row: Row, index: int) -> Mapping[str, Any]:
        asking, given = self.saved.asking, {key: value for key, value in row.items() if not is_missing(value)}
        if "candidates" not in given and asking.candidates is None:
            raise UserError("this adapter was not trained on one menu, so give the candidates")
        try:
            prompt = asking.prompt(given.get("prompt"), plain(given.get("candidates")))
        except UserError as error:
            raise UserError(f"row {row.get('question_id', index)}: {error}") from None
        return {"candidates": asking.candidates, "tools": asking.tools} | given | {"prompt": prompt}


def _is_menu(item: Any) -> bool:
    """A list of messages is one candidate."""
    return isinstance(item, list) and not (item and all(isinstance(part, dict) for part in item))
