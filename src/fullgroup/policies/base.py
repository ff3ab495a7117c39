"""What a policy is. Training, the sweep, `rank_candidates` and `Policy` get probabilities from it alone.

Planning reads a policy's attributes, so this module and each policy's import torch only inside methods.
"""

from __future__ import annotations

from abc import ABC, abstractmethod
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Any, Generic, TypeVar

if TYPE_CHECKING:
    from torch import Tensor

    from fullgroup.models.prompts.rendering import Renderer, TokenMenu
    from fullgroup.models.scoring.scorer import Scorer
    from fullgroup.models.scoring.tree import Tokens

Scores = TypeVar("Scores")
"""What the model says of one menu. Unless a policy scores otherwise: each entry's summed log-probability."""


class MenuPolicy(ABC, Generic[Scores]):
    """The defaults are those of a causal language model that replies with an entry."""

    description: str
    """Ends the model card's sentence "Its policy is `name`: ..."."""
    decodings: tuple[str, ...] = ("argmax", "free")
    stays_on_menu = False
    """The default of `stay_on_menu`."""
    reads_forks = False
    """Its scores are `MenuLogits`, so an entry's score depends on the rest of the menu."""
    open: Callable[..., Any] | None = None
    """For a policy that is no language model: a `Ranker`, from its folder, `PolicyFile` and options."""
    export: Callable[..., str] | None = None
    """Replaces `export.export_for_vllm`. That lies apart, so that an edit of it trains nothing."""

    @abstractmethod
    def log_q(self, scores: Scores, candidates: Sequence[Tokens], temperature: float) -> Tensor:
        """The log-probability of each entry."""

    def log_mass(self, scores: Any) -> Tensor:
        """The log of each entry's weight under generation, up to a constant."""
        return scores

    def load(self, source: str | Path, options: Mapping[str, Any], base: str | Path | None = None) -> Any:
        """The model of a folder or hub id. `base` stands in for the base model that an adapter names."""
        from fullgroup.models.hub.pretrained import load_pretrained

        return load_pretrained(source, options, base=base)

    def encode(
        self, rows: Iterable[tuple[int, Mapping[str, Any]]], renderer: Renderer, config: Any
    ) -> Iterator[TokenMenu]:
        """Checks rows, which come with their numbers, and turns them into tokens."""
        from fullgroup.policies.encoding import token_menus

        return token_menus(rows, renderer, config)

    def score(
        self, model: Any, prompts: Sequence[Tokens], menus: Sequence[Sequence[Tokens]], budget: int | None
    ) -> list[Any]:
        """Each menu's `Scores`. Differentiable."""
        from fullgroup.models.scoring.candidates import score_candidates

        return score_candidates(model, prompts, menus, budget)

    def cached_scores(
        self, scorer: Scorer, menus: Sequence[TokenMenu], adapter: Path, advance: Callable[[int], object]
    ) -> Iterator[Any]:
        """The same for a checkpoint, through the answer cache and in float64."""
        import torch

        return (torch.tensor(found, dtype=torch.float64) for found in scorer.scores(menus, adapter, advance))
