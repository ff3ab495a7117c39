"""The training of one arm with one seed: its model, its trainer's arguments, and what it leaves behind."""

import shutil
from dataclasses import dataclass
from datetime import timedelta
from pathlib import Path
from typing import Any

import torch
from accelerate import PartialState
from peft import LoraConfig, get_peft_model, load_peft_weights, set_peft_model_state_dict
from transformers import PrinterCallback, TrainerCallback, TrainerState, set_seed

from fullgroup.config.training import Training
from fullgroup.errors import UserError
from fullgroup.models.hub.handle import ModelHandle
from fullgroup.models.hub.loading import load_config, load_model, load_tokenizer, resolve_dtype
from fullgroup.models.prompts.rendering import Renderer
from fullgroup.models.scoring.adapter_check import warn_if_adapter_changes_nothing
from fullgroup.models.scoring.lora import fuse_lora
from fullgroup.policies.model_policy import detach_policy
from fullgroup.store.atomic import atomic
from fullgroup.store.records import Row
from fullgroup.store.workspace import Workspace
from fullgroup.training.arguments import GROUP_TIMEOUT
from fullgroup.training.checkpoints import checkpoint_steps
from fullgroup.training.resuming import Resumable, last_saved, save_checkpoint
from fullgroup.training.trackers import Send, tracking

_LOGGED = (
    "loss",
    "reward",
    "entropy",
    "dead_groups",
    "menu_mass",
    "parse_rate",
    "learning_rate",
    "grad_norm",
)
_ANY_MENU = "Which is it?", [" The first", " The second", " Both of them", " Neither"]
"""LoRA on every linear layer changes the scores of any text."""


def schedule_arguments(arm: Training, steps: int) -> dict[str, Any]:
    if arm.schedule != "stable_decay":
        return {"lr_scheduler_type": {"constant": "constant_with_warmup"}.get(arm.schedule, arm.schedule)}
    falling = {"num_decay_steps": min(round(0.4 * steps), steps - arm.warmup_steps), "decay_type": "linear"}
    return {"lr_scheduler_type": "warmup_stable_decay", "lr_scheduler_kwargs": falling}


@dataclass(frozen=True)
class Trained:
    rows: list[Row]
    """Of the record `training`: what each update logged."""
    checkpoints: list[int]


class _Tracked(TrainerCallback):
    def __init__(self, send: Send) -> None:
        self._send = send

    def on_train_begin(self, args: Any, state: Any, control: Any, **_: Any) -> None:
        self._send(state.log_history)

    def on_log(self, args: Any, state: Any, control: Any, **_: Any) -> None:
        self._send(state.log_history[-1:])


class TrainingRun:
    def __init__(
        self,
        name: str,
        seed: int,
        arm: Training,
        model: ModelHandle,
        workspace: Workspace,
        weights: Path,
        start: Path | None = None,
    ) -> None:
        """`weights` becomes a folder with `step-N`, an ordinary PEFT adapter, for each checkpoint."""
        self.name, self.seed, self.arm, self.handle = name, seed, arm, model
        self.workspace, self._weights, self._start = workspace, weights, start
        self.renderer = Renderer(load_tokenizer(self.handle), self.handle.settings.thinking)
        self._use_cpu = not torch.cuda.is_available()
        self._group = PartialState(cpu=self._use_cpu, timeout=timedelta(seconds=GROUP_TIMEOUT))
        self.processes: int = self._group.num_processes
        self._adapters = workspace.state / "adapters"

    @property
    def model_config(self) -> Any:
        return load_config(self.handle)

    def model(self) -> Any:
        """The base model with the adapter `start`, or a fresh one that all arms of a seed share."""
        base = load_model(self.handle, on_cpu=True)
        set_seed(self.seed)
        lora = LoraConfig(
            r=self.arm.lora_rank,
            lora_alpha=self.arm.lora_alpha,
            target_modules="all-linear",
            task_type="CAUSAL_LM",
        )
        model = fuse_lora(get_peft_model(base, lora))
        if self._start:
            set_peft_model_state_dict(model, load_peft_weights(str(self._start), "cpu"))
        # PEFT writes this set in hash order, and equal adapters should be equal files.
        model.peft_config["default"].target_modules = sorted(model.peft_config["default"].target_modules)
        return model

    def arguments(self, steps: int) -> dict[str, Any]:
        return {
            "output_dir": str(self.workspace.state / "trainer"),
            "max_steps": steps,
            "learning_rate": self.arm.learning_rate,
            **schedule_arguments(self.arm, steps),
            "warmup_steps": self.arm.warmup_steps,
            "max_grad_norm": self.arm.max_grad_norm,
            "weight_decay": 0.0,
            "seed": self.seed,
            "use_cpu": self._use_cpu,
            "bf16": resolve_dtype(self.handle.settings.dtype) == torch.bfloat16,
            "gradient_checkpointing": self.workspace.compute.gradient_checkpointing,
            "gradient_checkpointing_kwargs": {"use_reentrant": False},
            "ddp_timeout": GROUP_TIMEOUT,
            "ddp_find_unused_parameters": False,
            "dataloader_pin_memory": False,
            "logging_steps": 1,
            "logging_nan_inf_filter": False,
            "save_strategy": "no",
            "report_to": "none",
            "disable_tqdm": True,
        }

    def micro_batches(self, sequences: int) -> dict[str, int]:
        """Batch arguments for TRL whose product over processes is exactly `sequences`."""
        each, left_over = divmod(sequences, self.processes)
        if left_over:
            raise UserError(
                f"an update of {self.name} has {sequences} sequences, which {self.processes} processes "
                "cannot share equally; change compute.processes or the batch size"
            )
        size = max(size for size in range(1, self.workspace.compute.micro_batch + 1) if each % size == 0)
        return {"per_device_train_batch_size": size, "gradient_accumulation_steps": each // size}

    def fit(self, trainer: Any, label: str, checkpoints: list[int]) -> list[dict[str, Any]]:
        """Trains to the end from whatever is saved, and returns the trainer's log."""
        saved = last_saved(Path(trainer.args.output_dir))
        trainer.remove_callback(PrinterCallback)
        trainer.add_callback(Resumable(self.workspace, trainer, label, self._adapters, checkpoints))
        if saved is not None:
            state = TrainerState.load_from_json(saved / "trainer_state.json")
            if state.global_step == trainer.args.max_steps:
                trainer._load_from_checkpoint(str(saved))
                return state.log_history
        trainer.train(resume_from_checkpoint=saved and str(saved))
        detach_policy(trainer.model)  # a checkpoint holds only weights
        return trainer.state.log_history

    def train(self, trainer: Any) -> Trained | None:
        """Of several processes, only the main one gets the result, so that only it writes."""
        steps = checkpoint_steps(trainer.args.max_steps, self.arm.checkpoint_every)
        with tracking(self.workspace, self.name, self.seed, self._group.is_main_process) as send:
            trainer.add_callback(_Tracked(send))
            send(history := self.fit(trainer, f"{self.name}, seed {self.seed}", steps))
        if not getattr(trainer, "checks_adapter", False):
            prompt, candidates = self.renderer.menu(*_ANY_MENU, end=False)
            warn_if_adapter_changes_nothing(
                trainer.model, [prompt], [candidates], self.workspace.compute.token_budget
            )
        return self._publish(steps, [entry for entry in history if "loss" in entry])

    def keep_untrained(self, model: Any) -> Trained | None:
        """Publishes the model as it is, as the only checkpoint."""
        if self._group.is_main_process:
            save_checkpoint(model, self._adapters / "step-0")
        return self._publish([0], [])

    def _publish(self, steps: list[int], history: list[dict[str, Any]]) -> Trained | None:
        if self._group.is_main_process:
            with atomic(self._weights) as folder:
                for step in steps:
                    shutil.copytree(self._adapters / f"step-{step}", folder / f"step-{step}")
        self._group.wait_for_everyone()
        rows = [
            {"arm": self.name, "seed": self.seed, "step": entry["step"]}
            | {metric: entry.get(metric) for metric in _LOGGED}
            for entry in history
        ]
        return Trained(rows, steps) if self._group.is_main_process else None
