"""The paper's policy."""

from __future__ import annotations

from collections.abc import Sequence
from typing import TYPE_CHECKING

from fullgroup.policies.base import MenuPolicy

if TYPE_CHECKING:
    from torch import Tensor

    from fullgroup.models.scoring.tree import Tokens


class Mean(MenuPolicy["Tensor"]):
    description = (
        "a softmax over the entries' mean token log-probabilities. Unless it was trained with "
        "`stay_on_menu`, what it generates can differ from what `Policy` chooses."
    )

    def log_q(self, scores: Tensor, candidates: Sequence[Tokens], temperature: float) -> Tensor:
        """log softmax(l / τ), with l the mean token log-probability: a sum would favour short replies."""
        lengths = scores.new_tensor([len(entry) for entry in candidates])
        return (scores / lengths / temperature).log_softmax(-1)
