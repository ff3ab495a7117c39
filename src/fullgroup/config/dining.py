"""The `dining` section."""

from collections.abc import Callable
from itertools import product
from typing import Annotated, Any, Literal, Self

from pydantic import (
    BaseModel,
    Field,
    NonNegativeFloat,
    NonNegativeInt,
    PositiveFloat,
    PositiveInt,
    field_validator,
    model_validator,
)

from fullgroup.config.base import (
    Distinct,
    ImportPath,
    KeyProblem,
    Name,
    Section,
    require_known,
    without_nulls,
)
from fullgroup.config.limits import MAX_MESSAGE, MAX_PHILOSOPHERS, MAX_ROUNDS
from fullgroup.config.models import THINKING_TOKENS, Model
from fullgroup.config.training import ArmsSection, Training

REFERENCE_AGENTS = ("silent", "random", "greedy", "ordered", "best_table")
BUILT_IN_REWARDS = ("paper", "welfare")

Mode = Literal["menu", "free", "free_greedy"]
NATURAL_ENTROPY_BONUS = 0.004
TurnOrder = Literal["turns", "simultaneous"]
Sizes = Annotated[list[Annotated[int, Field(ge=2, le=MAX_PHILOSOPHERS)]], Distinct, Field(min_length=1)]
# A meal takes two turns, so `welfare` is undefined for a single round.
Rounds = Annotated[int, Field(ge=2, le=MAX_ROUNDS)]
RoundCounts = Annotated[list[Rounds], Distinct, Field(min_length=1)]
TurnOrders = Annotated[list[TurnOrder], Distinct, Field(min_length=1)]
# An arm, one of its runs as `arm/seed`, a key of `models`, or a reference agent.
AgentName = Annotated[str, Field(min_length=1)]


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
    show_order: bool | None = None
    """The prompt names the turn order. Usually so for an arm of both orders, or with `renormalise: false`."""
    message_length: int = Field(0, ge=0, le=MAX_MESSAGE)
    """In `free` mode, the characters that a philosopher may send its neighbours each turn."""
    temperature: NonNegativeFloat = 1
    """The temperature of dev and test episodes; 0 is greedy."""
    reply_tokens: PositiveInt | None = None
    """In `free` mode, the tokens allowed for a reply. Usually 64."""
    thinking_tokens: NonNegativeInt | None = None
    """Further tokens. Usually 4,096 for a thinking model, and for an endpoint without `reply_tokens`."""
    template: str | None = None
    """A Jinja2 file, in place of `resources/prompts/philosopher.j2`."""

    def limit(self, model: Model) -> int:
        """An endpoint may think unseen."""
        thinks = model.thinking or (model.endpoint and self.reply_tokens is None)
        usual = THINKING_TOKENS if thinks else 0
        return (self.reply_tokens or 64) + (usual if self.thinking_tokens is None else self.thinking_tokens)

    def used(self, mode: str, model: Model) -> dict[str, Any]:
        used = self.pick("reply", "show_meals", "temperature")
        if mode == "menu":
            return used
        used |= {"max_tokens": self.limit(model)}
        used |= self.pick("message_length") if self.message_length else {}
        return used | ({"temperature": 0.0} if mode == "free_greedy" else {})


class Games(Section):
    """Every combination of these is played."""

    philosophers: Sizes = [5, 10, 15]
    """Table sizes."""
    rounds: RoundCounts = [10]
    """Rounds in an episode."""
    turn_orders: TurnOrders = ["turns"]
    """Seats act one after another, or all at once."""
    episodes: int = Field(500, ge=1, le=1_000_000)
    """Episodes of each combination."""

    def counts(self) -> dict[tuple[int, int, TurnOrder], int]:
        """Episodes by (philosophers, rounds, turn order)."""
        return dict.fromkeys(product(self.philosophers, self.rounds, self.turn_orders), self.episodes)


class Evaluation(Section):
    modes: Annotated[list[Mode], Distinct, Field(min_length=1)] = ["menu"]
    """The modes in which test episodes are played. `free_greedy` is one episode of each `free` game."""
    menu: Games = Games()
    """Test games in `menu` mode."""
    free: Games = Games(episodes=30)
    """Test games in `free` mode, where every turn is generated."""
    sweep: Games = Games(philosophers=[5], episodes=200)
    """Dev games that every checkpoint plays. Usually those that it was trained on."""
    sweep_mode: Literal["menu", "free"] | None = None
    """The mode of those games, if not the arm's own. `free` selects a checkpoint by what it generates."""
    peak: bool = False
    """Also test the checkpoint nearest the peak of training reward."""

    @model_validator(mode="before")
    @classmethod
    def _blocks_keep_their_defaults(cls, raw: Any) -> Any:
        blocks = {key: cls.model_fields[key].default.model_dump() for key in ("menu", "free", "sweep")}
        return _overlay(blocks, raw)

    def games(self, mode: str) -> Games:
        """Greedy play has no chance in it, so all its episodes would be the same."""
        greedy = self.free.model_copy(update={"episodes": 1})
        return {"menu": self.menu, "free": self.free, "free_greedy": greedy}[mode]


class CrossPlay(Games):
    """Tables at which different agents sit together."""

    philosophers: Sizes = [5]
    """Table sizes for hosts and guests."""
    episodes: int = Field(100, ge=1, le=100_000)
    """Episodes of each table in each game."""
    hosts: Annotated[list[AgentName], Distinct] = []
    """Each fills all seats but one. An arm stands for each of its seeds, and `arm/1` for one."""
    guests: Annotated[list[AgentName], Distinct] = ["greedy", "silent"]
    """Each takes that seat, as does each host. The seat moves on by one each episode."""
    tables: dict[Name, Annotated[list[AgentName], Field(min_length=2, max_length=MAX_PHILOSOPHERS)]] = {}
    """Tables by name, each with an agent for every seat. An arm stands for its first seed."""
    mode: Mode = "free"
    """How models play. An endpoint or a thinking model generates in `menu` mode too."""

    @model_validator(mode="after")
    def _somebody_plays(self) -> Self:
        if not (self.hosts or self.tables):
            raise KeyProblem("", "give `hosts` or `tables`")
        return self


class Stage(Section):
    steps: PositiveInt
    """Updates in this stage."""
    philosophers: Sizes
    """Table sizes, which successive updates take in rotation."""
    rounds: Rounds | RoundCounts
    """Rounds in an episode, or a list of which each update covers all."""
    turn_orders: TurnOrders | None = None
    """In place of the arm's."""

    @property
    def round_counts(self) -> list[int]:
        return self.rounds if isinstance(self.rounds, list) else [self.rounds]


class Philosopher(Training):
    """An arm: objective × reward × curriculum."""

    objective: Literal["full_group", "natural", "grpo"] = "full_group"
    """Try every action at a drawn turn, the same as a natural gradient, or compare whole sampled episodes."""
    reward: Name = "welfare"
    """`paper`, `welfare`, or a key of `dining.reward.custom`."""
    mode: Literal["menu", "free"] = "menu"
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
    turn_orders: TurnOrders | None = None
    """In place of `turn_order`: each update covers all of these. In `free` mode updates take them in turn."""
    renormalise: bool = True
    """The table is a softmax over five replies. If false, as for `natural`, it is the model's own."""
    step_size: PositiveFloat = 80
    """For `natural`: η, by which the target moves for a unit of advantage."""
    visit_prior: PositiveFloat = 5
    """For `natural`: c, which is added to an observation's visits."""
    teaching_steps: NonNegativeInt = 0
    """For `natural`: the first updates, which teach the best table that it finds without the model."""
    restarts: int = Field(12, ge=1, le=1000)
    """For `teaching_steps`: the random starts of that search."""
    role_periods: Annotated[list[PositiveInt], Distinct] = [2, 3]
    """For `teaching_steps`, past five seats: some starts repeat their roles every so many seats."""
    teaching_views: PositiveInt = 4
    """For `teaching_steps`: the views that one update teaches, each for every seat."""
    partners: Annotated[list[AgentName], Distinct] = []
    """In `menu` mode: reference agents, local models or other arms, of which one may take a drawn seat."""
    partner_share: float = Field(0.25, gt=0, le=1)
    """The share of training episodes that have a partner."""
    groups: PositiveInt = 4
    """For `grpo`: groups in one update, over all GPUs."""
    group_size: int = Field(8, ge=2)
    """For `grpo`: episodes in a group."""
    branch_episodes: int = Field(4000, ge=1, le=1_000_000)
    """For `full_group` and `natural`: K, the episodes in one update, each branched at one turn."""
    entropy_bonus: NonNegativeFloat = 0.2
    """In `menu` mode, the first update's weight on entropy. The paper's GRPO has 0, and `natural` 0.004."""
    entropy_share: float = Field(1, gt=0, le=1)
    """The share of the updates over which that weight falls to 0."""
    checkpoint_every: PositiveInt = 4
    """Updates between the checkpoints that the sweep compares. The last update is always one."""
    evaluation: Evaluation = Evaluation()
    """Overrides of `dining.evaluation`. The arm's base model is tested on the same games."""

    @model_validator(mode="before")
    @classmethod
    def _natural_has_its_own_defaults(cls, raw: Any) -> Any:
        is_natural = isinstance(raw, dict) and raw.get("objective") == "natural"
        return {"renormalise": False, "entropy_bonus": NATURAL_ENTROPY_BONUS} | raw if is_natural else raw

    @model_validator(mode="after")
    def _objective_fits_mode(self) -> Self:
        if self.objective != "grpo" and self.mode == "free":
            raise KeyProblem(
                "mode", f"`{self.objective}` needs the policy table; use `mode: menu`, or `grpo`"
            )
        if self.objective == "natural" and self.renormalise:
            raise KeyProblem("renormalise", "`natural` trains the model's own probabilities; leave this out")
        if self.mode == "menu" and not self.renormalise and self.temperature != 1:
            raise KeyProblem("temperature", "the model's own probabilities are those at temperature 1")
        if self.objective == "natural" and self.teaching_steps > self.total_steps:
            raise KeyProblem("teaching_steps", f"these are the first of the arm's {self.total_steps} updates")
        if self.partners and self.mode == "free":
            raise KeyProblem("partners", "partners play from their policy tables; use `mode: menu`")
        return self

    def orders(self, stage: Stage) -> list[TurnOrder]:
        return sorted(stage.turn_orders or self.turn_orders or [self.turn_order], reverse=True)

    def periods_at(self, seats: int) -> list[int]:
        return [period for period in self.role_periods if period < seats and seats > 5]

    def trained_on(self) -> dict[str, list[Any]]:
        """As keys of `Games`. A grid's points share them, so that their dev scores compare."""
        stages = [stage for arm in list(self.points("").values()) or [self] for stage in arm.stages()]
        return {
            "philosophers": sorted({size for stage in stages for size in stage.philosophers}),
            "rounds": sorted({rounds for stage in stages for rounds in stage.round_counts}),
            "turn_orders": sorted({order for stage in stages for order in self.orders(stage)}, reverse=True),
        }

    @property
    def generates(self) -> bool:
        """It is taught to generate its calls, and not only their odds against each other."""
        return self.mode == "free" or not self.renormalise

    @property
    def needs_order(self) -> bool:
        return len(self.trained_on()["turn_orders"]) > 1 or not self.renormalise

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
        keys += ["turn_orders"] * bool(self.turn_orders) + ["partner_share"] * bool(self.partners)
        keys += ["start_from"] * bool(self.start_from)
        keys += ["renormalise"] if self.mode == "menu" and not self.renormalise else []
        if self.objective == "natural":
            keys += ["step_size", "visit_prior"]
            keys += ["teaching_steps", "restarts", "teaching_views"] if self.teaching_steps else []
            is_large = any(size > 5 for stage in self.stages() for size in stage.philosophers)
            keys += ["role_periods"] if self.teaching_steps and is_large else []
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
    cross_play: CrossPlay | None = None
    """Mixed tables."""

    @field_validator("arms", mode="wrap")
    @classmethod
    def _selected_on_their_own_games(cls, raw: Any, build: Callable[[Any], dict[str, Philosopher]]) -> Any:
        arms = build(raw)
        for name, arm in arms.items():
            given = raw[name] if name in raw else next(own for key, own in raw.items() if str(key) == name)
            if isinstance(given, dict):
                stated = (given.get("evaluation") or {}).get("sweep") or {}
                own = {key: values for key, values in arm.trained_on().items() if key not in stated}
                evaluation = arm.evaluation.model_copy(
                    update={"sweep": arm.evaluation.sweep.model_copy(update=own)}
                )
                arms[name] = arm.model_copy(update={"evaluation": evaluation})
        return arms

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
                given = without_nulls(raw[key])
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
        for path, name in self.agents_named():
            self._check_agent(path, name)
        bases = (str(arm.model) for arm in self.arms.values())
        self.check_comparisons(self.arms, [*bases, *self.untrained, *REFERENCE_AGENTS])
        return self

    def _check_agent(self, path: str, name: str) -> None:
        if "/" in name:
            require_known(path, "arm", name.partition("/")[0], self.arms)
        arm, protocol = self.arms.get(name.partition("/")[0]), self.protocol
        if path.startswith("arms."):
            if arm and any(partner.partition("/")[0] in self.arms for partner in arm.partners):
                raise KeyProblem(path, f"{name!r} trains beside an arm itself, and so cannot be a partner")
            learner = self.arms[path.removeprefix("arms.").removesuffix(".partners")]
            protocol = self.protocol_of(str(learner.model))
        model = str(arm.model) if arm else name
        if model not in REFERENCE_AGENTS and self.protocol_of(model).show_meals != protocol.show_meals:
            raise KeyProblem(path, f"all at a table need the same `show_meals`, and {name!r} has another")

    def agents_named(self) -> list[tuple[str, str]]:
        """Partners, and those at mixed tables, each with its key's path."""
        lists = {f"arms.{name}.partners": arm.partners for name, arm in self.arms.items()}
        if mixed := self.cross_play:
            lists |= {"cross_play.hosts": mixed.hosts, "cross_play.guests": mixed.guests}
            lists |= {f"cross_play.tables.{name}": seats for name, seats in mixed.tables.items()}
        return [(path, name) for path, names in lists.items() for name in dict.fromkeys(names)]

    def protocol_of(self, model: str) -> Protocol:
        return self.model_protocols.get(model, self.protocol)

    def model_references(self) -> dict[str, tuple[str, bool]]:
        """Models named outside `arms`, by key path, each with whether its weights are needed."""
        return {f"model_protocols.{name}": (name, False) for name in self.model_protocols} | {
            f"untrained.{name}": (name, False) for name in self.untrained
        }
