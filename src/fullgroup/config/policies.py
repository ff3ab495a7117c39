"""The policies' names, from the table in `parts.py`."""

from typing import TYPE_CHECKING, Any

from fullgroup.errors import UserError
from fullgroup.parts import load_part, part_names

if TYPE_CHECKING:
    from fullgroup.policies.base import MenuPolicy

DEFAULT_POLICY = "constrained"
PAPERS_POLICY = "mean"
"""What is stored and names no policy has this one: a job's settings, an adapter or a pack."""
HEAD_POLICY = "head"
"""A linear layer on the prompt's embedding, which has jobs of its own."""
PHILOSOPHERS_POLICY = "sum"
"""Their game trains it, so no arm names it."""


def arm_policies() -> tuple[str, ...]:
    """The names that an arm may give."""
    return tuple(name for name in part_names("policy") if name not in (PHILOSOPHERS_POLICY, "tfidf"))


def trainer_policies() -> tuple[str, ...]:
    """Those of them that `FGPOTrainer` trains."""
    return tuple(name for name in arm_policies() if name != HEAD_POLICY)


def known_policy(name: str, known: tuple[str, ...] = ()) -> str:
    if name not in (names := known or part_names("policy")):
        raise UserError(f"policy must be {' or '.join(names)}, got {name!r}")
    return name


def load_policy(name: str) -> "MenuPolicy[Any]":
    return load_part("policy", known_policy(name))()
