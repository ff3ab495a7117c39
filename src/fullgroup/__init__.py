"""Train small-action-space LLM policies by enumerating their actions instead of sampling them."""

from importlib import import_module
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from fullgroup.models.scoring.candidates import score_candidates
    from fullgroup.policies.language_model import rank_candidates
    from fullgroup.policies.ranking import Policy
    from fullgroup.training.arguments import FGPOConfig
    from fullgroup.training.fgpo import FGPOTrainer

__all__ = ["FGPOConfig", "FGPOTrainer", "Policy", "rank_candidates", "score_candidates"]

# Loaded on first use, so that planning a run imports no torch.
_HOMES = {
    "FGPOConfig": "fullgroup.training.arguments",
    "FGPOTrainer": "fullgroup.training.fgpo",
    "Policy": "fullgroup.policies.ranking",
    "rank_candidates": "fullgroup.policies.language_model",
    "score_candidates": "fullgroup.models.scoring.candidates",
}


def __getattr__(name: str) -> Any:
    if name not in _HOMES:
        raise AttributeError(f"module 'fullgroup' has no attribute {name!r}")
    return getattr(import_module(_HOMES[name]), name)
