"""What the dining study's jobs are given. Imports no torch."""

from pydantic import BaseModel

from fullgroup.config.dining import Mode, Philosopher, RewardFormula, TurnOrder
from fullgroup.training.settings import Run

Games = list[tuple[int, int, TurnOrder, int]]
"""Philosophers, rounds, turn order and episodes."""


class Prompting(BaseModel):
    reply: str = "auto"
    show_meals: bool
    temperature: float = 1
    max_tokens: int = 0
    """In `free` mode."""


class Rewarding(BaseModel):
    reward: RewardFormula


class Auditing(Rewarding):
    games: Games
    show_meals: bool


class Learning(Run, Rewarding):
    arm: Philosopher
    protocol: Prompting


class Playing(BaseModel):
    agent: str
    seed: int
    mode: Mode
    split: str
    games: Games


class ReferencePlaying(Playing):
    show_meals: bool


class ModelPlaying(Playing):
    protocol: Prompting
    lora_rank: int = 0
    steps: list[int] = []
    """The checkpoints of a sweep."""
    checkpoints: list[str] = []
    """Those of a test: `selected`, `final` and `peak`."""
