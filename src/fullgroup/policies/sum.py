"""A philosopher's policy, once it is deployed."""

from __future__ import annotations

from typing import TYPE_CHECKING

from fullgroup.policies.base import MenuPolicy

if TYPE_CHECKING:
    from torch import Tensor


class Sum(MenuPolicy["Tensor"]):
    description = "a softmax over the entries' summed log-probabilities."

    def log_q(self, scores: Tensor, candidates: object, temperature: float) -> Tensor:
        return (scores / temperature).log_softmax(-1)
