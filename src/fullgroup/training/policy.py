"""The policy that a model's scores define on a menu."""

import math
from numbers import Real

from torch import Tensor

from fullgroup.config.objectives import POLICIES
from fullgroup.errors import UserError


def check_policy(policy: str) -> None:
    if policy not in POLICIES:
        raise UserError(f"policy must be {' or '.join(POLICIES)}, got {policy!r}")


def check_temperature(temperature: float) -> None:
    if not (isinstance(temperature, Real) and 0 < temperature < math.inf):
        raise UserError(f"temperature must be positive and finite, got {temperature!r}")


def menu_policy(scores: Tensor, lengths: Tensor, temperature: float) -> Tensor:
    """log q = log softmax(l / τ), with l the mean token log-probability: a sum would favour short replies."""
    return (scores / lengths / temperature).log_softmax(-1)
