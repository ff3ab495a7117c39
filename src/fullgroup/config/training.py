"""Training settings that every kind of task shares."""

from collections.abc import Collection
from typing import TYPE_CHECKING, Annotated, Any, ClassVar, Literal, Self

from pydantic import (
    AfterValidator,
    Field,
    JsonValue,
    NonNegativeFloat,
    NonNegativeInt,
    PositiveFloat,
    PositiveInt,
    WithJsonSchema,
    field_validator,
    model_validator,
)

from fullgroup.config.base import (
    IMPORT_PATTERN,
    Distinct,
    KeyProblem,
    Name,
    Section,
    require_known,
    without_nulls,
)
from fullgroup.config.grids import Gridded
from fullgroup.config.objectives import (
    ENTROPY_BONUS,
    IMITATION_WEIGHT,
    MENU_WEIGHT,
    arm_objectives,
    find_objective,
    is_own_objective,
)
from fullgroup.config.policies import DEFAULT_POLICY, HEAD_POLICY, PAPERS_POLICY, arm_policies, load_policy

CHECKPOINT_EVERY, MOST_CHECKPOINTS = 25, 25
HEAD_BATCH_SIZE = 64
_BY_KIND = ("learning_rate", "entropy_bonus", "steps", "epochs", "batch_size", "decoding", "mode", "search")
"""What suits a language model harms a head, so these pass from `training` only to arms of its own kind."""
Seeds = Annotated[list[Annotated[int, Field(ge=0, lt=2**31)]], Distinct, Field(min_length=1)]
if TYPE_CHECKING:
    PolicyName = str
else:
    PolicyName = Literal[arm_policies()]


def _known_objective(name: str) -> str:
    if name not in (known := arm_objectives()) and not is_own_objective(name):
        raise ValueError(
            f"unknown objective {name!r}; give {', '.join(known)}, or your own `module:function`"
        )
    return name


_OBJECTIVES: Any = {
    "anyOf": [{"enum": list(arm_objectives())}, {"type": "string", "pattern": IMPORT_PATTERN}]
}
ObjectiveName = Annotated[str, AfterValidator(_known_objective), WithJsonSchema(_OBJECTIVES)]


class Training(Gridded):
    """A section's `training` holds defaults for these keys, and each of its arms can override any."""

    model: Name | None = None
    """The model to train: a key of `models`."""
    seeds: Seeds | None = None
    """The study's `seeds` if left out."""
    start_from: Name | None = None
    """An arm of the same section or task, from whose selected checkpoint of the same seed this one starts."""
    learning_rate: PositiveFloat = 1e-5
    """AdamW's peak learning rate."""
    schedule: Literal["cosine", "linear", "constant", "stable_decay"] = "cosine"
    """How the learning rate falls. `stable_decay` holds it, and is linear over the last 40% of updates."""
    warmup_steps: NonNegativeInt = 0
    """Updates over which the learning rate rises."""
    max_grad_norm: PositiveFloat = 1
    """The gradient is clipped to this norm."""
    lora_rank: int = Field(16, ge=1, le=512)
    """LoRA's rank, on every linear layer."""
    lora_alpha: PositiveInt = 32
    """LoRA's alpha."""
    checkpoint_every: PositiveInt = CHECKPOINT_EVERY
    """Updates between checkpoints; the last is always one. At 25, a long run spaces out 25 at most."""
    group_size: int = Field(6, ge=2)
    """GRPO's G: samples in a group."""
    entropy_bonus: NonNegativeFloat = ENTROPY_BONUS
    """β, the weight of the policy's entropy. Menu objectives only."""
    temperature: PositiveFloat = 1
    """τ of the menu's softmax, or the sampling temperature in `free` mode."""

    OPTIMIZER: ClassVar[tuple[str, ...]] = (
        "learning_rate",
        "schedule",
        "warmup_steps",
        "max_grad_norm",
        "lora_rank",
        "lora_alpha",
        "checkpoint_every",
    )

    @property
    def learns(self) -> bool:
        return True

    @property
    def is_head(self) -> bool:
        return False


class MenuTraining(Training):
    """Training on a list of prompts, each with a menu."""

    objective: ObjectiveName = Field(
        "fgpo", description=f"The loss: `{'`, `'.join(arm_objectives())}`, or your own `module:function`."
    )
    objective_settings: dict[str, JsonValue] | None = None
    """Keyword arguments of your own objective."""
    mode: Literal["menu", "free"] = "menu"
    """For `grpo`: draw from the scored menu in FGPO's own loop, or generate replies with TRL."""
    policy: PolicyName = DEFAULT_POLICY
    """What masked decoding samples from; the paper's softmax over mean log-probabilities; or a head."""
    stay_on_menu: bool | None = None
    """Also teach the model to generate its choice unmasked. Usually so under `constrained`."""
    menu_weight: NonNegativeFloat = MENU_WEIGHT
    """For `stay_on_menu`: the weight of the mass on the menu."""
    imitation_weight: NonNegativeFloat = IMITATION_WEIGHT
    """For `stay_on_menu`: the first weight of imitating rewarded entries, which falls to 0."""
    decoding: Annotated[list[Literal["argmax", "free"]], Distinct] = Field(["argmax"], min_length=1)
    """The first chooses the checkpoint, and those listed are compared in tests. Results always have both."""
    batch_size: PositiveInt = 16
    """Questions in one update, over all GPUs."""
    epochs: PositiveInt = 4
    """Passes over the training questions."""
    steps: PositiveInt | None = None
    """A number of updates, in place of `epochs`."""
    train_questions: PositiveInt | None = None
    """Train on only this many of the training questions."""
    k: int = Field(4, ge=2)
    """For `k_subset`: entries drawn at each visit."""
    sft_target: Literal["best", "softmax"] = "best"
    """For `sft`: the best entry, or entries drawn by the softmax of their reward."""
    dpo_beta: PositiveFloat = 0.1
    """For `dpo`: β."""
    format_steps: NonNegativeInt = 0
    """Updates before training that teach the reply format, favouring no entry."""
    format_learning_rate: PositiveFloat = 1e-3
    """The learning rate of those updates."""
    search: Annotated[list[Literal["learning_rate", "entropy_bonus", "steps"]], Distinct] | None = None
    """For a head: what its job picks on dev. Usually all of these that are not given."""
    tune_epochs: NonNegativeInt = 0
    """For a head: epochs that then train its encoder too. Dev decides whether that is kept."""
    tune_learning_rate: PositiveFloat | None = None
    """The encoder's peak rate. Usually 1e-4 for embeddings of 384 numbers, and less for longer ones."""

    @model_validator(mode="before")
    @classmethod
    def _a_head_searches_for_what_is_not_given(cls, raw: Any) -> Any:
        if not _is_head(raw):
            return raw
        given = {key for key, value in raw.items() if value is not None}
        given.update(raw["grid"] if isinstance(raw.get("grid"), dict) else ())
        given.update(["steps"] * ("epochs" in given))
        free = [key for key in ("learning_rate", "entropy_bonus", "steps") if key not in given]
        return {"batch_size": HEAD_BATCH_SIZE} | raw | ({} if "search" in given else {"search": free})

    @model_validator(mode="after")
    def _mode_and_decoding_exist(self) -> Self:
        is_own = is_own_objective(self.objective)
        if self.objective_settings and not is_own:
            raise KeyProblem("objective_settings", f"these are for your own objective, not {self.objective}")
        if self.objective not in (able := arm_objectives(self.mode)) and not (is_own and self.mode == "menu"):
            replies = "generated replies" if self.mode == "free" else "a scored menu"
            raise KeyProblem(
                "mode", f"only `objective: {' or '.join(able)}` trains on {replies}, not {self.objective}"
            )
        if HEAD_POLICY in (policies := self.grid.get("policy", [])) and len(policies) > 1:
            raise KeyProblem("policy", "a head has other settings than a language model; give it its own arm")
        if self.is_head and self.mode == "free":
            raise KeyProblem("mode", "a head generates nothing, so it has only `menu`")
        for decoding in self.decoding:
            require_known("decoding", "decoding", decoding, load_policy(self.policy).decodings)
        return self

    @property
    def learns(self) -> bool:
        return find_objective(self.objective, self.mode).learns

    @property
    def is_head(self) -> bool:
        return self.policy == HEAD_POLICY

    @property
    def stays_on_menu(self) -> bool:
        return load_policy(self.policy).stays_on_menu if self.stay_on_menu is None else self.stay_on_menu

    @property
    def generates(self) -> bool:
        """It is taught to generate its choice."""
        objective = find_objective(self.objective, self.mode)
        return objective.teaches_generation(self.stays_on_menu, self.menu_weight, self.imitation_weight)

    def policy_keys(self) -> list[str]:
        """Those that training reads. None for the paper's policy as it is."""
        objective = find_objective(self.objective, self.mode)
        stays = self.stays_on_menu
        if objective.loss is None or not (stays or self.policy != PAPERS_POLICY):
            return []
        weights = ["menu_weight", *["imitation_weight"] * (objective.knows_best or objective.is_own)]
        return ["policy", "stay_on_menu", *weights * stays]

    def used(self) -> dict[str, Any]:
        """The keys that this objective reads, so that changing any other re-runs nothing."""
        objective = find_objective(self.objective, self.mode)
        if self.is_head:
            keys = ["objective", "policy", "search", "batch_size", "train_questions", "tune_epochs"]
            keys += ["learning_rate", *objective.settings, *["tune_learning_rate"] * bool(self.tune_epochs)]
            keys += ["start_from"] * bool(self.start_from)
            keys += [] if "steps" in (self.search or ()) else ["steps" if self.steps else "epochs"]
            return self.pick(*{*keys} - {"temperature", *(self.search or ())})
        keys = ["objective", "format_steps", "lora_rank", "lora_alpha", *objective.settings]
        keys += self.policy_keys()
        if self.format_steps and not self.start_from:
            keys += ["format_learning_rate", "batch_size", "train_questions"]
        if objective.learns:
            keys += [*self.OPTIMIZER, "batch_size", "train_questions", "steps" if self.steps else "epochs"]
        # The format's updates favour no entry, and would undo what the start has learnt.
        return self.pick(*keys) | (
            {"start_from": self.start_from, "format_steps": 0} if self.start_from else {}
        )

    def parts(self) -> list[str]:
        """Those of code.lock that its training runs."""
        warm_up = [find_objective("format").part] if self.format_steps else []
        built_in = [] if self.functions() else [find_objective(self.objective, self.mode).part]
        return [*warm_up, *built_in, f"policy.{self.policy}"]

    def functions(self) -> list[str]:
        """The user's own that its training runs."""
        return [self.objective] if is_own_objective(self.objective) else []


class ArmsSection(Section):
    """A section with `training` and `arms`, in which each arm starts from `training`."""

    comparisons: dict[str, Annotated[list[str], Distinct, Field(min_length=2, max_length=2)]] = {}
    """The tests that the study is for, each a title with an arm and what it is set against."""

    @field_validator("comparisons", mode="before")
    @classmethod
    def _null_removes_one_or_all(cls, raw: Any) -> Any:
        return without_nulls(raw or {})

    def check_comparisons(self, arms: Collection[str], baselines: Collection[str]) -> None:
        for title, (arm, against) in self.comparisons.items():
            require_known(f"comparisons.{title}", "arm", arm, arms)
            require_known(f"comparisons.{title}", "method", against, [*arms, *baselines])

    @model_validator(mode="before")
    @classmethod
    def _arms_inherit(cls, raw: Any) -> Any:
        if not isinstance(raw, dict) or not isinstance(raw.get("arms"), dict):
            return raw
        defaults = raw["training"] if isinstance(raw.get("training"), dict) else {}
        arms = {
            name: _inherited(defaults, arm) if isinstance(arm, dict) else arm
            for name, arm in without_nulls(raw["arms"]).items()
        }
        return raw | {"arms": arms}


def _is_head(raw: Any) -> bool:
    return isinstance(raw, dict) and (
        raw.get("policy") in (HEAD_POLICY, [HEAD_POLICY]) or asks_on_demand(raw)
    )


def asks_on_demand(raw: Any) -> bool:
    return isinstance(raw, dict) and raw.get("outcomes") == "on_demand"


def _inherited(defaults: dict[str, Any], arm: dict[str, Any]) -> dict[str, Any]:
    is_head = _is_head(defaults | arm)
    left_out = [*_BY_KIND * (is_head != _is_head(defaults)), *["tune_epochs"] * (not is_head)]
    if not asks_on_demand(defaults | arm):
        left_out.append("most_calls")
    elif not asks_on_demand(defaults):
        left_out += [*_BY_KIND, "policy", "objective", "tune_epochs"]
    if arm.get("objective", defaults.get("objective")) != defaults.get("objective"):
        left_out.append("objective_settings")
    return {key: value for key, value in defaults.items() if key not in left_out} | arm
