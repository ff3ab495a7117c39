"""What the dining study's jobs are given. Imports no torch."""

from pydantic import BaseModel, JsonValue

from fullgroup.config.dining import Mode, Philosopher, RewardFormula, TurnOrder
from fullgroup.training.settings import Run

GameCounts = list[tuple[int, int, TurnOrder, int]]
"""Philosophers, rounds, turn order and episodes."""


class ProtocolSettings(BaseModel):
    reply: str = "auto"
    show_meals: bool = False
    temperature: float = 1
    max_tokens: int = 0
    """In `free` mode."""
    template: str | None = None
    show_order: bool = False
    message_length: int = 0
    renormalise: bool = True
    """In `menu` mode."""


class Player(BaseModel):
    name: str
    """A reference agent, a key of `models`, or `arm/seed`."""
    model: dict[str, JsonValue] = {}
    protocol: ProtocolSettings | None = None
    generates: bool = False

    @property
    def thinking(self) -> bool:
        return bool(self.model.get("thinking"))

    @property
    def model_input(self) -> str:
        return f"model of {self.name}"

    @property
    def adapter_input(self) -> str:
        return f"adapter of {self.name}"


class MixedTableSettings(BaseModel):
    mode: Mode
    philosophers: list[int]
    rounds: list[int]
    turn_orders: list[TurnOrder]
    episodes: int
    show_meals: bool
    message_length: int
    hosts: list[str]
    guests: list[str]
    tables: dict[str, list[str]]
    players: list[Player]


class RewardSettings(BaseModel):
    reward: RewardFormula


class AuditSettings(RewardSettings):
    games: GameCounts
    show_meals: bool


class PhilosopherSettings(Run, RewardSettings):
    arm: Philosopher
    protocol: ProtocolSettings
    partners: list[Player] = []


class PlaySettings(BaseModel):
    agent: str
    seed: int
    mode: Mode
    split: str
    games: GameCounts
    show_meals: bool = False
    """For a reference agent. The rest is for a model."""
    protocol: ProtocolSettings = ProtocolSettings()
    lora_rank: int = 0
    steps: list[int] = []
    """The checkpoints of a sweep."""
    checkpoints: list[str] = []
    """Those of a test: `selected`, `final` and `peak`."""
