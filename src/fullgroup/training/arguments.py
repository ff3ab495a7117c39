"""Settings of `FGPOTrainer`."""

from collections.abc import Callable
from copy import copy
from dataclasses import dataclass, field
from typing import TYPE_CHECKING, Any, Self

from transformers import TrainingArguments

from fullgroup.config.objectives import (
    ENTROPY_BONUS,
    IMITATION_WEIGHT,
    MENU_WEIGHT,
    is_own_objective,
    loss_objectives,
)
from fullgroup.config.policies import DEFAULT_POLICY, known_policy, load_policy, trainer_policies
from fullgroup.errors import UserError
from fullgroup.policies.policy_file import check_temperature
from fullgroup.training.own_objective import objective_name
from fullgroup.training.secrets import hidden, redacted

GROUP_TIMEOUT = 12 * 3600
"""Processes meet only after whole rollouts, or after one has computed all rewards."""

if TYPE_CHECKING:
    NameOrFunction = str | Callable[..., Any]
else:
    NameOrFunction = str  # HfArgumentParser parses a value by its field's type


def _setting(default: Any, text: str) -> Any:
    return field(default=default, metadata={"help": text})


@dataclass(repr=False)  # the inherited one hides `hub_token`
class FGPOConfig(TrainingArguments):
    """`transformers.TrainingArguments`, with the paper's defaults and the settings of the menu objectives."""

    learning_rate: float = _setting(1e-5, "AdamW's peak learning rate.")
    lr_scheduler_type: str = _setting("cosine", "How the learning rate falls.")
    logging_steps: float = _setting(10, "Updates between log entries.")
    ddp_timeout: int = _setting(GROUP_TIMEOUT, "Seconds that a process waits for the others.")

    objective: NameOrFunction = _setting(
        "fgpo", f"One of {', '.join(loss_objectives())}; or your own, as a function or `module:function`."
    )
    objective_settings: dict[str, Any] | None = _setting(None, "Keyword arguments of your own objective.")
    entropy_bonus: float = _setting(ENTROPY_BONUS, "The weight of the policy's entropy, in units of reward.")
    temperature: float = _setting(1.0, "The temperature of the softmax over a menu.")
    num_generations: int = _setting(6, "For grpo: entries drawn from the policy for each prompt.")
    k: int = _setting(4, "For k_subset: entries drawn uniformly at each visit.")
    token_budget: int | None = _setting(
        None, "Tokens in one pass, which bound memory. Sized by device if None."
    )
    model_init_kwargs: dict[str, Any] | None = _setting(None, "For from_pretrained, if the model is a name.")
    enable_thinking: bool = _setting(False, "Passed to the chat template.")
    chat_template_kwargs: dict[str, Any] | None = _setting(None, "For the chat template. A row's own win.")
    policy: str = _setting(DEFAULT_POLICY, f"One of {', '.join(trainer_policies())}.")
    stay_on_menu: bool | None = _setting(None, "Teach unmasked generation too. If None: by the policy.")
    menu_weight: float = _setting(MENU_WEIGHT, "For stay_on_menu: the weight of the mass on the menu.")
    imitation_weight: float = _setting(
        IMITATION_WEIGHT, "For stay_on_menu: the first weight of imitating rewarded entries."
    )
    sft_target: str = _setting("best", "For sft: `best`, or `softmax` for an entry drawn by its reward.")

    @property
    def stays_on_menu(self) -> bool:
        return load_policy(self.policy).stays_on_menu if self.stay_on_menu is None else self.stay_on_menu

    def storable(self) -> Self:
        """A copy for pickle and JSON, without the token. A user's function and objects are only named."""
        stored = copy(self)
        stored.hub_token = None
        stored.objective = objective_name(self.objective)
        stored.objective_settings = self.objective_settings and {
            key: value if isinstance(value, int | float | str | None) else type(value).__name__
            for key, value in redacted(self.objective_settings).items()
        }
        return stored

    def __setattr__(self, name: str, value: Any) -> None:
        super().__setattr__(name, hidden(value) if name == "model_init_kwargs" and value else value)

    def to_dict(self) -> dict[str, Any]:
        """What trackers are sent."""
        plain = self.storable()  # transformers rewrites the dicts that it is given
        plain.__dict__["model_init_kwargs"] = self.model_init_kwargs and redacted(self.model_init_kwargs)
        return TrainingArguments.to_dict(plain)

    def __post_init__(self) -> None:
        is_own = callable(self.objective) or is_own_objective(str(self.objective))
        if not is_own and self.objective not in (known := loss_objectives()):
            raise UserError(
                f"objective must be one of {', '.join(known)}, or your own function, got {self.objective!r}"
            )
        if self.objective_settings and not is_own:
            raise UserError(f"objective_settings are for your own objective, not {self.objective}")
        budget = {} if self.token_budget is None else {"token_budget": 1}
        weights = dict.fromkeys(["entropy_bonus", "menu_weight", "imitation_weight"], 0)
        for name, least in (weights | {"num_generations": 2, "k": 2} | budget).items():
            if not getattr(self, name) >= least:
                raise UserError(f"{name} must be at least {least}, got {getattr(self, name)!r}")
        if self.sft_target not in ("best", "softmax"):
            raise UserError(f"sft_target must be best or softmax, got {self.sft_target!r}")
        known_policy(self.policy, trainer_policies())
        check_temperature(self.temperature)
        super().__post_init__()
        if self.deepspeed or self.fsdp:
            raise UserError("DeepSpeed and FSDP are not supported: each process holds the whole model")
