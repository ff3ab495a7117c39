"""Every objective of a menu, with its code and the settings that it reads.

Code is named by import path and loaded when it runs, so that planning imports no torch, and an edit
re-runs only the arms that load that module.
"""

import re
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

from fullgroup.config.base import IMPORT_PATTERN
from fullgroup.errors import UserError

ENTROPY_BONUS = 0.03
"""The paper's, for rewards that span about 1."""
MENU_WEIGHT, IMITATION_WEIGHT = 0.2, 1.0
"""Of the losses that keep generation on the menu. docs/policies.md gives the reasons."""


@dataclass(frozen=True)
class Objective:
    name: str
    description: str
    settings: tuple[str, ...] = ()
    """The keys of an arm that it reads, beside the optimiser's."""
    loss: str | None = None
    """`(menu, args)` to the loss of one scored menu. `FGPOTrainer` offers the objectives that have one."""
    entries: str | None = None
    """`(count, args, rng)` to the entries that an update scores, if not all."""
    target: str | None = None
    """In place of a loss: `(rewards, args, rng)` to the one entry whose next-token loss an update takes."""
    trainer: str | None = None
    """`(run, arm, model, rows, steps, parse)` to an arm's trainer, if that is not `FGPOTrainer`."""
    mode: str = "menu"
    learns: bool = True
    for_arms: bool = True
    knows_best: bool = False
    """It reads every reward of its entries, so staying on the menu may imitate the good ones."""
    scale_free: bool = False
    """Its loss is not in units of reward."""
    needs_scores: bool = False
    """It reads every entry's summed log-probability, under any policy."""
    is_own: bool = False
    """It is a user's, whose code counts by its hash and not as a part."""
    function: Callable[..., Any] | None = None
    """A user's `loss`, once it is loaded."""

    def __post_init__(self) -> None:
        if self.learns and not (self.loss or self.target or self.trainer):
            raise ValueError(f"the objective {self.name!r} needs a loss, or a trainer of its own")

    @property
    def part(self) -> str:
        """Its name in code.lock."""
        return f"objective.{self.name}" + "_free" * (self.mode == "free")

    def teaches_generation(self, stays_on_menu: bool, menu_weight: float, imitation_weight: float) -> bool:
        """Whether training makes an unmasked reply name the entry that the policy chooses."""
        if self.loss is None or self.needs_scores:
            return bool(self.target) or self.mode == "free"
        return stays_on_menu and bool(menu_weight or (imitation_weight and self.knows_best))

    def code(self) -> list[str]:
        """The import paths that it loads."""
        return [path for path in (self.trainer, self.loss, self.entries, self.target) if path]


OBJECTIVES = (
    Objective(
        "fgpo",
        "FGPO: the exact expected reward over the whole menu",
        ("entropy_bonus", "temperature"),
        loss="fullgroup.training.objectives:fgpo",
        knows_best=True,
    ),
    Objective(
        "log_reward",
        "the log of the exact expected reward, scaled to run from 0 to 1",
        ("entropy_bonus", "temperature"),
        loss="fullgroup.training.objectives:log_reward",
        scale_free=True,
        knows_best=True,
    ),
    Objective(
        "k_subset",
        "FGPO on a few entries drawn from the menu",
        ("entropy_bonus", "temperature", "k"),
        loss="fullgroup.training.objectives:fgpo",
        entries="fullgroup.training.objectives:draw_subset",
        knows_best=True,
    ),
    Objective(
        "grpo",
        "GRPO: sampled groups",
        ("mode", "group_size", "entropy_bonus", "temperature"),
        loss="fullgroup.training.objectives:grpo",
        scale_free=True,
    ),
    Objective(
        "grpo",
        "GRPO: sampled groups",
        ("mode", "group_size", "temperature"),
        trainer="fullgroup.training.trl_arms:grpo_trainer",
        mode="free",
    ),
    Objective(
        "format",
        "the reply format, favouring no entry",
        loss="fullgroup.training.objectives:reply_format",
        for_arms=False,
        needs_scores=True,
    ),
    Objective(
        "sft",
        "supervised fine-tuning on rewarded entries",
        ("sft_target",),
        target="fullgroup.training.objectives:sft_target",
    ),
    Objective(
        "dpo",
        "DPO on pairs of a better and a worse entry",
        ("dpo_beta",),
        trainer="fullgroup.training.trl_arms:dpo_trainer",
    ),
    Objective("untrained", "no training", learns=False),
)


def is_own_objective(name: str) -> bool:
    return bool(re.fullmatch(IMPORT_PATTERN, name))


def own_objective(name: str) -> Objective:
    """It may read any of these settings, so each of them counts."""
    settings = ("entropy_bonus", "temperature", "group_size", "k", "objective_settings")
    return Objective(name, name, settings, loss=name, is_own=True)


def find_objective(name: str, mode: str = "menu") -> Objective:
    if mode == "menu" and is_own_objective(name):
        return own_objective(name)
    for objective in OBJECTIVES:
        if (objective.name, objective.mode) == (name, mode):
            return objective
    known = ", ".join(objective.name for objective in OBJECTIVES if objective.mode == mode)
    raise UserError(f"there is no objective {name!r} in {mode} mode, only {known}")


def arm_objectives(mode: str | None = None) -> tuple[str, ...]:
    """The names that an arm may give."""
    return tuple(dict.fromkeys(o.name for o in OBJECTIVES if o.for_arms and mode in (None, o.mode)))


def loss_objectives() -> tuple[str, ...]:
    """The names that `FGPOConfig` takes."""
    return tuple(objective.name for objective in OBJECTIVES if objective.loss or objective.target)
