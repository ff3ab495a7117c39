"""The loss of `stay_on_menu`, which teaches unmasked generation to say what the policy chose."""

from collections.abc import Mapping
from typing import TYPE_CHECKING

import numpy as np
from torch import Tensor

from fullgroup.models.scoring.menu_tree import MenuLogits

if TYPE_CHECKING:
    from fullgroup.training.arguments import FGPOConfig

_POWER = 4


def merit(rewards: np.ndarray) -> np.ndarray:
    """1 for the best entry and 0 for the worst. The power keeps a near miss from passing for a success.

    Not the best entry alone: where rewards are noisy, the one that is best on average may be best in no row.
    """
    span = np.ptp(rewards)
    return ((rewards - rewards.min()) / span) ** _POWER if span else np.ones(len(rewards))


def followed_entry(rewards: np.ndarray, knows_best: bool, rng: np.random.Generator) -> int:
    """The entry whose every token is read. A sampled objective must not learn from it which is best."""
    odds = merit(rewards) if knows_best else np.ones(len(rewards))
    return int(rng.choice(len(odds), p=odds / odds.sum()))


def stay_on_menu_loss(
    logits: MenuLogits, entry: int, known: Mapping[int, float], args: "FGPOConfig", progress: float
) -> Tensor:
    """`known` has the rewards that the objective reads, by entry, in units of a typical menu's span.

    Imitation is -log of an unmasked reply's expected merit: with one right entry, its next-token loss.
    """
    off_menu, rewards = -logits.log_mass(entry), np.array(list(known.values()))
    loss = args.menu_weight * off_menu
    if known and (span := float(np.ptp(rewards))):
        log_q = logits.log_policy(1.0)[list(known)].log_softmax(-1)
        missed = -(log_q + log_q.new_tensor(merit(rewards)).log()).logsumexp(-1)
        loss = loss + args.imitation_weight * max(1 - progress, 0) * span * (off_menu + missed)
    return loss
