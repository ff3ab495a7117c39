"""Staying on the menu: a loss beside the objective's, so that unmasked generation says what was chosen."""

from typing import TYPE_CHECKING

import numpy as np
from torch import Tensor

from fullgroup.models.menu_tree import MenuLogits

if TYPE_CHECKING:
    from fullgroup.training.arguments import FGPOConfig


def followed_entry(rewards: np.ndarray, knows_best: bool, rng: np.random.Generator) -> int:
    """The entry whose every token is read. A sampled objective must not learn from it which is best."""
    return int(rng.choice(np.flatnonzero(rewards == rewards.max()) if knows_best else len(rewards)))


def staying_loss(
    logits: MenuLogits, entry: int, is_best: bool, args: "FGPOConfig", progress: float
) -> Tensor:
    loss = -args.menu_weight * logits.log_mass(entry)
    if is_best:
        loss = loss - args.imitation_weight * max(1 - progress, 0) * logits.scores()[entry]
    return loss
