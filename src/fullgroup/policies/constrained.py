"""The policy that masked decoding samples from."""

from __future__ import annotations

from collections.abc import Callable, Iterator, Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Any

from fullgroup.policies.base import MenuPolicy

if TYPE_CHECKING:
    from torch import Tensor

    from fullgroup.models.prompts.rendering import TokenMenu
    from fullgroup.models.scoring.menu_tree import MenuLogits
    from fullgroup.models.scoring.scorer import Scorer
    from fullgroup.models.scoring.tree import Tokens


class Constrained(MenuPolicy["MenuLogits"]):
    description = "at each fork of the menu, a softmax over the tokens that stay on it."
    stays_on_menu = True
    reads_forks = True

    def log_q(self, scores: MenuLogits, candidates: object, temperature: float) -> Tensor:
        return scores.log_policy(temperature)

    def log_mass(self, scores: MenuLogits) -> Tensor:
        return scores.log_policy(1.0)

    def score(
        self, model: Any, prompts: Sequence[Tokens], menus: Sequence[Sequence[Tokens]], budget: int | None
    ) -> list[MenuLogits]:
        from fullgroup.models.scoring.forks import fork_logits

        return fork_logits(model, prompts, menus, budget)

    def cached_scores(
        self, scorer: Scorer, menus: Sequence[TokenMenu], adapter: Path, advance: Callable[[int], object]
    ) -> Iterator[MenuLogits]:
        return scorer.fork_logits(menus, adapter, advance)
