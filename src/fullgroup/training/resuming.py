"""Makes any `transformers.Trainer` safe to kill."""

import math
import shutil
from collections.abc import Collection
from pathlib import Path
from typing import Any

import torch
from transformers import TrainerCallback

from fullgroup.errors import UserError
from fullgroup.progress import progress_bar
from fullgroup.store.atomic import atomic, sync
from fullgroup.store.interrupts import Stopped
from fullgroup.store.workspace import Workspace

_COMPLETE = "complete"


def last_saved(folder: Path) -> Path | None:
    """The newest trainer state that was written to its end."""
    saved = [marker.parent for marker in folder.glob(f"checkpoint-*/{_COMPLETE}")]
    return max(saved, key=lambda path: int(path.name.rpartition("-")[2]), default=None)


def save_checkpoint(model: Any, folder: Path) -> None:
    with atomic(folder) as temporary:
        model.save_pretrained(temporary, selected_adapters=["default"], save_embedding_layers=False)
        (temporary / "README.md").unlink(missing_ok=True)


class Resumable(TrainerCallback):
    """Saves at checkpoints, on a clock and on signals, and never applies or saves a non-finite update."""

    def __init__(
        self, workspace: Workspace, trainer: Any, label: str, adapters: Path, checkpoints: Collection[int]
    ) -> None:
        self._workspace, self._label = workspace, label
        self._accelerator, self._model = trainer.accelerator, trainer.model
        self._adapters, self._checkpoints = adapters, checkpoints
        self._stopping = False
        self._bar: Any = None

    def on_train_begin(self, args: Any, state: Any, control: Any, **_: Any) -> None:
        if state.is_world_process_zero:
            self._bar = progress_bar(self._label, state.max_steps, "update", state.global_step)

    def on_pre_optimizer_step(self, args: Any, state: Any, control: Any, **_: Any) -> None:
        gradients = [parameter.grad for parameter in self._model.parameters() if parameter.grad is not None]
        self._require_finite(
            "gradient", torch.nn.utils.get_total_norm(gradients).item(), state.global_step + 1
        )

    def on_step_end(self, args: Any, state: Any, control: Any, **_: Any) -> None:
        # Processes hear signals and clocks at different moments, and must act as one.
        clock = self._workspace.clock
        votes = torch.tensor([clock.due(), clock.stopping], device=args.device).float()
        due, self._stopping = (self._accelerator.reduce(votes, "sum") > 0).tolist()
        control.should_save = (
            due or state.global_step in self._checkpoints or state.global_step == state.max_steps
        )
        if self._bar is not None:
            self._bar.update()

    def on_log(self, args: Any, state: Any, control: Any, logs: dict[str, float], **_: Any) -> None:
        self._require_finite("loss", logs.get("loss", 0.0), state.global_step)
        if self._bar is not None and logs.get("reward") is not None:
            self._bar.set_postfix(reward=f"{logs['reward']:.3f}", refresh=False)

    def on_save(self, args: Any, state: Any, control: Any, **_: Any) -> None:
        self._accelerator.wait_for_everyone()
        if state.is_world_process_zero:
            if state.global_step in self._checkpoints:
                save_checkpoint(self._model, self._adapters / f"step-{state.global_step}")
            self._seal(Path(args.output_dir, f"checkpoint-{state.global_step}"))
            self._workspace.note_saved(state.global_step, state.max_steps, "step")
        self._accelerator.wait_for_everyone()
        try:
            self._workspace.clock.saved()
        except Stopped:
            if self._stopping:
                raise
        if self._stopping:
            raise Stopped

    def on_train_end(self, args: Any, state: Any, control: Any, **_: Any) -> None:
        if self._bar is not None:
            self._bar.close()

    @staticmethod
    def _seal(saved: Path) -> None:
        # TRL's frozen reference adapter is rebuilt at each start, and would be loaded in place of ours.
        shutil.rmtree(saved / "ref", ignore_errors=True)
        sync(saved)
        (saved / _COMPLETE).touch()
        for older in saved.parent.glob("checkpoint-*"):
            if older != saved:
                (older / _COMPLETE).unlink(missing_ok=True)
                shutil.rmtree(older)

    @staticmethod
    def _require_finite(what: str, value: float, step: int) -> None:
        if not math.isfinite(value):
            raise UserError(
                f"the {what} is {value} at update {step}; nothing from that update is saved. "
                "Try a lower learning rate, or another dtype"
            )
