"""A user's loss on one menu, in the form of the built-in ones."""

import inspect
from collections.abc import Callable, Mapping
from dataclasses import replace
from numbers import Real
from typing import Any

from torch import Tensor

from fullgroup.config.objectives import Objective, find_objective, own_objective
from fullgroup.errors import UserError
from fullgroup.store.plugins import load_object
from fullgroup.training.scored_menu import ScoredMenu

_TRAITS = ("knows_best", "scale_free", "needs_scores")
"""Of an `Objective`, which a user sets as attributes of the function."""


def objective_name(given: str | Callable[..., Any]) -> str:
    if isinstance(given, str):
        return given
    named = given if hasattr(given, "__qualname__") else type(given)
    return f"{named.__module__}:{named.__qualname__}"


def load_objective(given: str | Callable[..., Any], settings: Mapping[str, Any] | None = None) -> Objective:
    """`given` is a built-in one's name, `module:function`, or the function."""
    if isinstance(given, str) and not find_objective(given).is_own:
        return find_objective(given)
    name, function = objective_name(given), load_object(given) if isinstance(given, str) else given
    traits: dict[str, Any] = {trait: bool(getattr(function, trait, False)) for trait in _TRAITS}
    loss, objective = OwnLoss(name, function, settings or {}), own_objective(name)
    read = objective.settings if loss.takes_args else ()
    return replace(objective, function=loss, settings=read, **traits)


class OwnLoss:
    def __init__(self, name: str, function: Any, settings: Mapping[str, Any]) -> None:
        self._name, self._function, self._settings = name, function, settings
        try:
            signature = inspect.signature(getattr(function, "forward", function))
            args = signature.parameters.get("args")
            self.takes_args = args is not None and args.kind is not args.VAR_POSITIONAL
            signature.bind(None, **dict.fromkeys(["args"] * self.takes_args), **settings)
        except TypeError as error:
            raise UserError(
                f"the objective {name} must be a function of `menu`, optionally `args`, and the keys of "
                f"objective_settings ({', '.join(settings) or 'there are none'}): {error}"
            ) from None

    def unchecked(self, menu: ScoredMenu, args: object) -> Any:
        return self._function(menu, **({"args": args} if self.takes_args else {}), **self._settings)

    def __call__(self, menu: ScoredMenu, args: object) -> Tensor:
        loss = self.unchecked(menu, args)
        if isinstance(loss, Tensor) and loss.numel() == 1 and loss.requires_grad:
            return loss.reshape(())
        if not (isinstance(loss, Real) or (isinstance(loss, Tensor) and loss.numel() == 1)):
            got = f"a tensor of shape {list(loss.shape)}" if isinstance(loss, Tensor) else f"{loss!r:.60}"
            raise UserError(f"the objective {self._name} must return one menu's loss as a scalar, got {got}")
        if loss != 0:
            raise UserError(
                f"the loss of the objective {self._name} has no gradient; compute it from menu.log_q with "
                "torch, and return 0 to skip a menu"
            )
        return 0 * menu.log_q.exp().sum()
