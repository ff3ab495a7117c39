"""Tells when a trained adapter has no effect."""

import warnings
from collections.abc import Sequence
from typing import Any

import torch

from fullgroup.models.scoring.candidates import score_candidates
from fullgroup.models.scoring.tree import Tokens

_MENUS, _CANDIDATES = 4, 16


@torch.no_grad()
def warn_if_adapter_changes_nothing(
    model: Any,
    prompts: Sequence[Tokens],
    candidates: Sequence[Sequence[Tokens]],
    token_budget: int | None = None,
) -> bool:
    """Scores a few of these menus with and without the adapter, and says whether it warned.

    A model that is not PEFT's has no adapter to turn off, and is skipped.
    """
    if not hasattr(model, "disable_adapter") or not len(prompts):
        return False
    menus = [menu[:_CANDIDATES] for menu in candidates[:_MENUS]]
    adapted = torch.cat(score_candidates(model, prompts[:_MENUS], menus, token_budget))
    with model.disable_adapter():
        base = torch.cat(score_candidates(model, prompts[:_MENUS], menus, token_budget))
    if unchanged := torch.allclose(adapted, base, rtol=2e-7, atol=0):
        warnings.warn(
            f"the trained adapter changes none of {len(base)} scores. Check that the rewards differ within a "
            f"menu; if they do, raise the learning rate, since the update is too small for {model.dtype}",
            stacklevel=3,
        )
    return unchanged
