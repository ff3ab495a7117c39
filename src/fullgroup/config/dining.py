"""The `dining` section."""

from itertools import product
from typing import Annotated, Any, Literal, Self

from pydantic import BaseModel, Field, NonNegativeFloat, NonNegativeInt, PositiveInt, model_validator

from fullgroup.config.base import Distinct, ImportPath, KeyProblem, Name, Section, require_known
from fullgroup.config.limits import MAX_PHILOSOPHERS, MAX_ROUNDS
from fullgroup.config.training import ArmsSection, Training

REFERENCE_AGENTS = ("silent", "random", "greedy", "ordered", "best_table")
BUILT_IN_REWARDS = ("paper", "welfare")

Mode = Literal["menu", "free"]
TurnOrder = Literal["turns", "simultaneous"]
Sizes = Annotated[list[Annotated[int, Field(ge=2, le=MAX_PHILOSOPHERS)]], Distinct, Field(min_length=1)]
# A meal takes two turns, so `welfare` is undefined for a single round.
Rounds = Annotated[int, Field(ge=2, le=MAX_ROUNDS)]


def _overlay(base: Any, own: Any) -> Any:
    """`own` on top of `base`, key by key at every depth."""
    if not (isinstance(base, dict) and isinstance(own, dict)):
        return own
    return base | {key: _overlay(base.get(key), value) for key, value in own.items()}


class PaperReward(Section):
    no_deadlock: NonNegativeFloat = 1.0
    """Paid for an episode without deadlock."""
    throughput: NonNegativeFloat = 0.5
    """The weight of meals per turn."""
    fairness: NonNegativeFloat = 0.3
    """The weight of the penalty on unequal meals."""
    idle: NonNegativeFloat = 0.1
    """The weight of the penalty on the share of calls that are waits."""


class RewardFormula(BaseModel):
    """All that defines one reward."""

    name: str
    function: str | None = None
    weights: dict[str, float] = {}


class Rewards(Section):
    paper: PaperReward = PaperReward()
    """The weights of the paper's reward."""
    custom: dict[Name, ImportPath] = {}
    """Your own rewards by name, each `module:function`, from one episode's outcome to a number."""

    @model_validator(mode="after")
    def _names_are_new(self) -> Self:
        for name in set(self.custom) & set(BUILT_IN_REWARDS):
            raise KeyProblem(f"custom.{name}", f"{name!r} is the name of a built-in reward")
        return self

    def names(self) -> list[str]:
        return [*BUILT_IN_REWARDS, *sorted(self.custom)]

    def used(self, name: str) -> RewardFormula:
        if name in self.custom:
            return RewardFormula(name=name, function=self.custom[name])
        if name == "paper":
            return RewardFormula(name=name, weights=self.paper.model_dump())
        return RewardFormula(name=name)


class Protocol(Section):
    """What a model is shown and how it replies, the same before, during and after training."""

    reply: Literal["auto", "tool", "tagged", "bare"] = "auto"
    """The form of reply asked for. `auto` is a native tool call where the model has tools, else `tagged`."""
    show_meals: bool = False
    """A philosopher also sees how many meals it has had."""
    temperature: NonNegativeFloat = 1
    """The temperature of dev and test episodes; 0 is greedy."""
    reply_tokens: PositiveInt = 64
    """In `free` mode, the tokens allowed for a reply."""
    thinking_tokens: NonNegativeInt = 0
    """In `free` mode, further tokens allowed for thinking. A model with `thinking` must have some."""

    def used(self, mode: str) -> dict[str, Any]:
        budget = {"max_tokens": self.reply_tokens + self.thinking_tokens} if mode == "free" else {}
        return self.pick("reply", "show_meals", "temperature") | budget


class Games(Section):
    """Every combination of these is played."""

    philosophers: Sizes = [5, 10, 15]
    """Table sizes."""
    rounds: Annotated[list[Rounds], Distinct, Field(min_length=1)] = [10]
    """Rounds in an episode."""
    turn_orders: Annotated[list[TurnOrder], Distinct, Field(min_length=1)] = ["turns"]
    """Seats act one after another, or all at once."""
    episodes: int = Field(500, ge=1, le=1_000_000)
    """Episodes of each combination."""

    def counts(self) -> dict[tuple[int, int, TurnOrder], int]:
        """Episodes by (philosophers, rounds, turn order)."""
        return dict.fromkeys(product(self.philosophers, self.rounds, self.turn_orders), self.episodes)


class Evaluation(Section):
    modes: Annotated[list[Mode], Distinct, Field(min_length=1)] = ["menu"]
    """The modes in which test episodes are played."""
    menu: Games = Games()
    """Test games in `menu` mode."""
    free: Games = Games(episodes=30)
    """Test games in `free` mode, where every turn is generated."""
    sweep: Games = Games(philosophers=[5], episodes=200)
    """Dev games that every checkpoint plays, in the mode that it was trained in."""
    peak: bool = False
    """Also test the checkpoint nearest the peak of training reward."""

    @model_validator(mode="before")
    @classmethod
    def _blocks_keep_their_defaults(cls, raw: Any) -> Any:
        blocks = {key: cls.model_fields[key].default.model_dump() for key in ("menu", "free", "sweep")}
        return _overlay(blocks, raw)

    def games(self, mode: str) -> Games:
        return self.menu if mode == "menu" else self.free


class Stage(Section):
    steps: PositiveInt
    """Updates in this stage."""
    philosophers: Sizes
    """Table sizes, which successive updates take in rotation."""
    rounds: Rounds
    """Rounds in an episode."""


class Philosopher(Training):
    """An arm: objective × reward × curriculum."""

    objective: Literal["full_group", "grpo"] = "full_group"
    """Try every action at a drawn turn, or compare whole sampled episodes."""
    reward: Name = "welfare"
    """`paper`, `welfare`, or a key of `dining.reward.custom`."""
    mode: Mode = "menu"
    """For `grpo`: draw from the scored policy table, or generate replies with TRL."""
    steps: PositiveInt = 16
    """Updates, without a curriculum."""
    philosophers: Sizes = [5]
    """Table sizes without a curriculum, which successive updates take in rotation."""
    rounds: Rounds = 5
    """Rounds in a training episode, without a curriculum."""
    curriculum: list[Stage] = []
    """Stages, in place of `steps`, `philosophers` and `rounds`."""
    turn_order: TurnOrder = "turns"
    """The turn order of training episodes."""
    groups: PositiveInt = 4
    """For `grpo`: groups in one update, over all GPUs."""
    group_size: int = Field(8, ge=2)
    """For `grpo`: episodes in a group."""
    branch_episodes: int = Field(4000, ge=1, le=1_000_000)
    """For `full_group`: K, the episodes in one update, each branched at one turn."""
    entropy_bonus: NonNegativeFloat = 0.2
    """In `menu` mode, the first update's weight on the table's mean row entropy. The paper's GRPO has 0."""
    entropy_share: float = Field(1, gt=0, le=1)
    """The share of the updates over which that weight falls to 0."""
    checkpoint_every: PositiveInt = 4
    """Updates between the checkpoints that the sweep compares. The last update is always one."""
    evaluation: Evaluation = Evaluation()
    """Overrides of `dining.evaluation`. The arm's base model is tested on the same games."""

    @model_validator(mode="after")
    def _objective_fits_mode(self) -> Self:
        if self.objective == "full_group" and self.mode == "free":
            raise KeyProblem("mode", "`full_group` needs the policy table; use `mode: menu`, or `grpo`")
        return self

    def stages(self) -> list[Stage]:
        return self.curriculum or [
            Stage(steps=self.steps, philosophers=self.philosophers, rounds=self.rounds)
        ]

    @property
    def total_steps(self) -> int:
        return sum(stage.steps for stage in self.stages())

    def used(self) -> dict[str, Any]:
        """The keys that this objective reads, so that changing any other re-runs nothing."""
        keys = [*self.OPTIMIZER, "objective", "mode", "turn_order", "temperature"]
        keys += ["groups", "group_size"] if self.objective == "grpo" else ["branch_episodes"]
        keys += ["entropy_bonus", "entropy_share"] if self.mode == "menu" else []
        return self.pick(*keys) | {"curriculum": [stage.model_dump() for stage in self.stages()]}


class Dining(ArmsSection):
    reward: Rewards = Rewards()
    """The rewards. Each is audited, whether or not an arm trains on it."""
    protocol: Protocol = Protocol()
    """What models are shown, and how they reply."""
    model_protocols: dict[Name, Protocol] = {}
    """Overrides of `protocol`, by key of `models`."""
    audit: Games = Games(philosophers=[5], rounds=[5, 10], episodes=1000)
    """The games on which the audit scores the reference agents."""
    evaluation: Evaluation = Evaluation()
    """The dev and test games."""
    training: Philosopher = Philosopher()
    """Defaults for every arm."""
    arms: dict[Name, Philosopher] = {}
    """The philosophers to train."""
    untrained: dict[Name, Evaluation] = {}
    """Further models and endpoints to test, by key of `models`, each with overrides of `evaluation`."""

    @model_validator(mode="before")
    @classmethod
    def _overrides_inherit(cls, raw: Any) -> Any:
        if not isinstance(raw, dict):
            return raw
        filled = raw | {
            "audit": _overlay(cls.model_fields["audit"].default.model_dump(), raw.get("audit", {}))
        }
        for key, parent in (("untrained", "evaluation"), ("model_protocols", "protocol")):
            if isinstance(raw.get(key), dict):
                given = {name: own for name, own in raw[key].items() if own is not None}
                filled[key] = {name: _overlay(raw.get(parent), own) for name, own in given.items()}
        if isinstance(raw.get("arms"), dict):
            training = raw["training"] if isinstance(raw.get("training"), dict) else {}
            shared = _overlay(raw.get("evaluation"), training.get("evaluation", {}))
            filled["arms"] = {
                name: _overlay({"evaluation": shared}, arm) for name, arm in raw["arms"].items()
            }
        return filled

    @model_validator(mode="after")
    def _names_resolve(self) -> Self:
        for name, arm in self.arms.items():
            require_known(f"arms.{name}.reward", "reward", arm.reward, self.reward.names())
        for model in {*self.untrained, *(str(arm.model) for arm in self.arms.values())}:
            if model in self.arms or model in REFERENCE_AGENTS:
                path = f"arms.{model}" if model in self.arms else ""
                raise KeyProblem(path, f"{model!r} names both a model and another agent; rename one")
        return self

    def protocol_of(self, model: str) -> Protocol:
        return self.model_protocols.get(model, self.protocol)

    def model_references(self) -> dict[str, tuple[str, bool]]:
        """Models named outside `arms`, by key path, each with whether its weights are needed."""
        return {f"model_protocols.{name}": (name, False) for name in self.model_protocols} | {
            f"untrained.{name}": (name, False) for name in self.untrained
        }
