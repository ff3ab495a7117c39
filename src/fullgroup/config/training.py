"""Training settings that every kind of task shares."""

from collections.abc import Collection
from typing import TYPE_CHECKING, Annotated, Any, ClassVar, Literal, Self

from pydantic import (
    Field,
    NonNegativeFloat,
    NonNegativeInt,
    PositiveFloat,
    PositiveInt,
    field_validator,
    model_validator,
)

from fullgroup.config.base import Distinct, KeyProblem, Name, Section, require_known, without_nulls
from fullgroup.config.grids import Gridded
from fullgroup.config.objectives import IMITATION_WEIGHT, MENU_WEIGHT, arm_objectives, find_objective
from fullgroup.config.policies import DEFAULT_POLICY, PAPERS_POLICY, arm_policies, load_policy

CHECKPOINT_EVERY, MOST_CHECKPOINTS = 25, 25
Seeds = Annotated[list[Annotated[int, Field(ge=0, lt=2**31)]], Distinct, Field(min_length=1)]
if TYPE_CHECKING:
    ObjectiveName = str
    PolicyName = str
else:
    ObjectiveName = Literal[arm_objectives()]
    PolicyName = Literal[arm_policies()]


class Training(Gridded):
    """A section's `training` holds defaults for these keys, and each of its arms can override any."""

    model: Name | None = None
    """The model to train: a key of `models`."""
    seeds: Seeds | None = None
    """The study's `seeds` if left out."""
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
    entropy_bonus: NonNegativeFloat = 0.03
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


class MenuTraining(Training):
    """Training on a list of prompts, each with a menu."""

    objective: ObjectiveName = "fgpo"
    """The loss. `untrained` evaluates the model as it is."""
    mode: Literal["menu", "free"] = "menu"
    """For `grpo`: draw from the scored menu in FGPO's own loop, or generate replies with TRL."""
    policy: PolicyName = DEFAULT_POLICY
    """What masked decoding samples from, or the paper's softmax over mean token log-probabilities."""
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

    @model_validator(mode="after")
    def _mode_and_decoding_exist(self) -> Self:
        if self.objective not in (able := arm_objectives(self.mode)):
            replies = "generated replies" if self.mode == "free" else "a scored menu"
            raise KeyProblem(
                "mode", f"only `objective: {' or '.join(able)}` trains on {replies}, not {self.objective}"
            )
        for decoding in self.decoding:
            require_known("decoding", "decoding", decoding, load_policy(self.policy).decodings)
        return self

    @property
    def learns(self) -> bool:
        return find_objective(self.objective, self.mode).learns

    def policy_keys(self) -> list[str]:
        """Those that training reads. None for the paper's policy as it is."""
        objective = find_objective(self.objective, self.mode)
        stays = load_policy(self.policy).stays_on_menu if self.stay_on_menu is None else self.stay_on_menu
        if objective.loss is None or not (stays or self.policy != PAPERS_POLICY):
            return []
        weights = ["menu_weight", *["imitation_weight"] * objective.knows_best]
        return ["policy", "stay_on_menu", *weights * stays]

    def used(self) -> dict[str, Any]:
        """The keys that this objective reads, so that changing any other re-runs nothing."""
        objective = find_objective(self.objective, self.mode)
        keys = ["objective", "format_steps", "lora_rank", "lora_alpha", *objective.settings]
        keys += self.policy_keys()
        if self.format_steps:
            keys += ["format_learning_rate", "batch_size", "train_questions"]
        if objective.learns:
            keys += [*self.OPTIMIZER, "batch_size", "train_questions", "steps" if self.steps else "epochs"]
        return self.pick(*keys)

    def parts(self) -> list[str]:
        """Those of code.lock that its training runs."""
        warm_up = [find_objective("format").part] if self.format_steps else []
        return [*warm_up, find_objective(self.objective, self.mode).part, f"policy.{self.policy}"]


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
            name: defaults | arm if isinstance(arm, dict) else arm
            for name, arm in without_nulls(raw["arms"]).items()
        }
        return raw | {"arms": arms}
