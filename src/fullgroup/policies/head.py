"""A linear layer on the prompt's embedding. `training/heads/` trains it."""

from __future__ import annotations

from collections.abc import Mapping
from pathlib import Path
from typing import TYPE_CHECKING, Any

from fullgroup.policies.base import MenuPolicy

if TYPE_CHECKING:
    from torch import Tensor

    from fullgroup.policies.head_ranker import HeadRanker
    from fullgroup.policies.policy_file import PolicyFile


class Head(MenuPolicy["Tensor"]):
    description = "a softmax over a linear layer on the prompt's embedding."
    decodings = ("argmax",)

    def log_q(self, scores: Tensor, candidates: object, temperature: float) -> Tensor:
        return (scores / temperature).log_softmax(-1)

    def open(self, folder: Path, saved: PolicyFile, options: Mapping[str, Any]) -> HeadRanker:
        from fullgroup.policies.head_ranker import HeadRanker

        return HeadRanker(folder, saved.temperature, options)

    def export(
        self, source: Path, saved: PolicyFile, folder: Path, merge: bool, dtype: str, base: object
    ) -> str:
        from fullgroup.policies.head_export import export_head

        return export_head(source, saved, folder, merge, dtype)
