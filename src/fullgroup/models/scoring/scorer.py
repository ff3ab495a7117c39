"""Scores menus for a job, through the answer cache, so that a killed or repeated job pays once."""

from collections.abc import Callable, Iterator, Sequence
from functools import cached_property
from pathlib import Path
from typing import Any

import torch

from fullgroup.models.hub.adapters import AdapterSwitch, require_adapter
from fullgroup.models.hub.handle import ModelHandle
from fullgroup.models.hub.loading import load_model, load_tokenizer, resolve_dtype
from fullgroup.models.prompts.rendering import Renderer, TokenMenu
from fullgroup.models.scoring.budget import LARGEST_BUDGET, TOKEN_BUDGET
from fullgroup.models.scoring.candidates import score_candidates
from fullgroup.models.scoring.forks import fork_logits
from fullgroup.models.scoring.menu_tree import MenuLogits, MenuTree
from fullgroup.models.scoring.tree import Tokens, group_menus
from fullgroup.store.cache import AnswerCache
from fullgroup.store.fingerprint import digest, file_digest
from fullgroup.store.workspace import Workspace

_PASSES_BETWEEN_SAVES = 8


def _fork_values(
    model: Any, prompts: Sequence[Tokens], menus: Sequence[Sequence[Tokens]], budget: int | None
) -> list[torch.Tensor]:
    return [logits.values for logits in fork_logits(model, prompts, menus, budget)]


class Scorer:
    def __init__(self, model: ModelHandle, workspace: Workspace) -> None:
        self._handle, self._workspace = model, workspace
        self._open: tuple[list[str], AnswerCache] | None = None
        self.renderer = Renderer(load_tokenizer(self._handle), self._handle.settings.thinking)

    @cached_property
    def _model(self) -> AdapterSwitch:
        return AdapterSwitch(load_model(self._handle))

    def scores(
        self,
        menus: Sequence[TokenMenu],
        adapter: Path | None = None,
        advance: Callable[[int], object] = lambda count: None,
    ) -> list[list[float]]:
        """Summed log-probabilities. `advance` hears how many more menus are done."""
        return self._cached("scores", score_candidates, menus, adapter, advance)

    def fork_logits(
        self, menus: Sequence[TokenMenu], adapter: Path | None, advance: Callable[[int], object]
    ) -> Iterator[MenuLogits]:
        """The same for the logits at each menu's forks, in float64."""
        found = self._cached("forks", _fork_values, menus, adapter, advance)
        for (_, candidates), values in zip(menus, found, strict=True):
            yield MenuLogits(MenuTree.of(candidates), torch.tensor(values, dtype=torch.float64))

    def _cached(
        self,
        kind: str,
        score: Callable[..., list[torch.Tensor]],
        menus: Sequence[TokenMenu],
        adapter: Path | None,
        advance: Callable[[int], object],
    ) -> list[list[float]]:
        budget = self._workspace.compute.token_budget

        @torch.no_grad()
        def compute(missing: list[int]) -> list[list[float]]:
            prompts, candidates = zip(*(menus[index] for index in missing), strict=True)
            return [row.tolist() for row in score(self._model.load(adapter), prompts, candidates, budget)]

        found: dict[int, list[float]] = {}
        # Not `resolve_budget`, which needs the model: a job whose scores are all cached never loads it.
        tokens = budget or (LARGEST_BUDGET if torch.cuda.is_available() else TOKEN_BUDGET)
        groups = group_menus([m[0] for m in menus], [m[1] for m in menus], tokens * _PASSES_BETWEEN_SAVES)
        with self._cache(kind, adapter) as cache:
            for group in groups:
                found.update(zip(group, cache.fetch(group, lambda i: digest(menus[i]), compute), strict=True))
                advance(len(group))
        return [found[index] for index in range(len(menus))]

    def _cache(self, kind: str, adapter: Path | None) -> AnswerCache:
        identity = [kind, self._handle.revision, str(resolve_dtype(self._handle.settings.dtype))]
        if adapter is not None:
            require_adapter(adapter)
            identity += [
                file_digest(adapter / name) for name in ("adapter_model.safetensors", "adapter_config.json")
            ]
        if self._open is None or self._open[0] != identity:  # opening one reads all its files
            cache = self._workspace.answers("engine.scorer", identity, self._handle.require_unchanged)
            self._open = identity, cache
        return self._open[1]
