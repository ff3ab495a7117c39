"""A data set's tokens and rewards, as `FGPOTrainer` keeps them."""

import math
import statistics
import warnings
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import chain, pairwise
from typing import Any

import numpy as np

from fullgroup.config.objectives import ENTROPY_BONUS, Objective
from fullgroup.errors import UserError
from fullgroup.models.prompts.conversation import is_missing, plain
from fullgroup.models.prompts.rendering import TokenMenu
from fullgroup.policies.encoding import naming_row
from fullgroup.store.records import Row


@dataclass(frozen=True)
class Example:
    """A prompt and its candidates end to end in one array, which takes a tenth of the memory of lists."""

    tokens: np.ndarray
    ends: np.ndarray
    rewards: np.ndarray

    def prompt(self) -> list[int]:
        return self.tokens[: self.ends[0]].tolist()

    def menu(self) -> TokenMenu:
        tokens, ends = self.tokens.tolist(), self.ends.tolist()
        return tokens[: ends[0]], [tokens[start:end] for start, end in pairwise(ends)]


def pack_menu(menu: TokenMenu) -> tuple[np.ndarray, np.ndarray]:
    """An `Example`'s tokens and ends."""
    parts = [menu[0], *menu[1]]
    return np.fromiter(chain(*parts), np.int32), np.cumsum([len(part) for part in parts], dtype=np.int32)


def in_batches(examples: Sequence[Example], tokens: int) -> Iterator[list[Example]]:
    """Runs of examples that reach this many tokens."""
    batch, size = [], 0
    for example in examples:
        batch.append(example)
        if (size := size + len(example.tokens)) >= tokens:
            yield batch
            batch, size = [], 0
    if batch:
        yield batch


def checked_reward(value: Any, candidate: Any) -> float:
    try:
        if not isinstance(value, str) and math.isfinite(value):
            return float(value)
    except (TypeError, ValueError):
        pass
    raise UserError(f"the reward of {candidate!r:.60} must be a finite number, got {value!r:.60}")


def column_rewards(row: Row, index: int) -> list[float]:
    with naming_row(row, index):
        if is_missing(row.get("rewards")):
            raise UserError("there is no column 'rewards'; add one, or give the trainer a reward_func")
        rewards, candidates = plain(row["rewards"]), plain(row["candidates"])
        if not isinstance(rewards, list):
            raise UserError(
                f"the rewards must be a list in the candidates' order, not a {type(rewards).__name__}: "
                f"{rewards!r:.60}"
            )
        if len(rewards) != len(candidates):
            raise UserError(f"{len(candidates)} candidates need as many rewards, got {rewards!r:.60}")
        return [checked_reward(*pair) for pair in zip(rewards, candidates, strict=True)]


def typical_span(examples: Sequence[Example]) -> float | None:
    """The median distance from a menu's lowest reward to its highest, where they differ."""
    spans = [span for example in examples if (span := float(np.ptp(example.rewards)))]
    return statistics.median(spans) if spans else None


def bonus_scale(typical: float | None, entropy_bonus: float, objective: Objective) -> float:
    """The factor that takes the default bonus to the rewards' scale, where that is far from the paper's.

    The bonus is in units of reward: the optimum is softmax(reward / bonus).
    """
    if typical is None:
        warnings.warn("every menu's rewards are all equal, so there is nothing to learn", stacklevel=3)
        return 1
    if objective.scale_free or not entropy_bonus or entropy_bonus <= typical <= 1000 * entropy_bonus:
        return 1
    effect = "drowns the rewards" if typical < entropy_bonus else "has no effect"
    is_default, fitting = entropy_bonus == ENTROPY_BONUS, f"{ENTROPY_BONUS * typical:.2g}"
    warnings.warn(
        f"rewards within a menu typically span {typical:.3g}, so entropy_bonus={entropy_bonus:g} {effect}; "
        + (f"{fitting} is used instead" if is_default else f"set it near {fitting}"),
        stacklevel=3,
    )
    return typical if is_default else 1
