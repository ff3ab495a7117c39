"""Sends a run's training curves to the trackers of transformers.

They get numbers and the run's names, and never the trainer's own arguments, its model or any text.
"""

import logging
import os
import shutil
import uuid
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager
from typing import Any

from fullgroup.store.atomic import write_text
from fullgroup.store.records import Row
from fullgroup.store.workspace import Workspace

log = logging.getLogger(__name__)

Send = Callable[[Iterable[Row]], None]
"""Takes what updates logged, each with its `step`. A step that it has had is passed over."""

_PROJECTS = (
    "WANDB_PROJECT",
    "MLFLOW_EXPERIMENT_NAME",
    "COMET_PROJECT_NAME",
    "CLEARML_PROJECT",
    "SWANLAB_PROJECT",
)
# Left alone, W&B needs the network, and uploads the job's output, command, machine and git remote.
_WANDB = {
    "WANDB_MODE": "offline",
    "WANDB_CONSOLE": "off",
    "WANDB_DISABLE_CODE": "true",
    "WANDB_DISABLE_GIT": "true",
    "WANDB_X_DISABLE_META": "true",
    "WANDB_X_SAVE_REQUIREMENTS": "false",
    "WANDB_ERROR_REPORTING": "false",
}


@contextmanager
def tracking(workspace: Workspace, arm: str, seed: int, is_main: bool = True) -> Iterator[Send]:
    """A run that resumes sends its saved log first, and that replaces the files of the try before."""
    if not (workspace.compute.report_to and workspace.study and is_main):
        yield lambda rows: None
        return
    study, folder = workspace.study.name, (workspace.study / "trackers" / arm / f"seed{seed}").absolute()
    shutil.rmtree(folder, ignore_errors=True)
    folder.mkdir(parents=True, exist_ok=True)
    if not (identity := workspace.state / "tracker_run").exists():
        write_text(identity, uuid.uuid4().hex)
    usual = _WANDB | dict.fromkeys(_PROJECTS, study) | {"WANDB_RUN_GROUP": arm}
    own = dict.fromkeys(["TENSORBOARD_LOGGING_DIR", "WANDB_DIR"], str(folder))
    own |= {"WANDB_RUN_ID": identity.read_text(), "WANDB_RESUME": "allow", "WANDB_LOG_MODEL": "false"}
    with _environment({name: os.environ.get(name, value) for name, value in usual.items()} | own):
        trackers = _Trackers(workspace.compute.report_to, str(folder), study, arm, seed)
        try:
            yield trackers.send
        finally:
            trackers.call("on_train_end")


@contextmanager
def _environment(values: dict[str, str]) -> Iterator[None]:
    before = {name: os.environ[name] for name in values if name in os.environ}
    os.environ.update(values)
    try:
        yield
    finally:
        for name in values:
            os.environ.pop(name, None)
        os.environ.update(before)


class _Trackers:
    """One that fails is dropped with a warning, since no result depends on it."""

    def __init__(self, names: Iterable[str], folder: str, study: str, arm: str, seed: int) -> None:
        from transformers import TrainerControl, TrainerState, TrainingArguments

        class Names(TrainingArguments):
            def __post_init__(self) -> None:
                """That of transformers would reset the devices, under the trainer that is running."""

            def to_dict(self) -> dict[str, Any]:
                return {"study": study, "arm": arm, "seed": seed}

        self._args = Names(output_dir=folder, project=study, run_name=f"{study}/{arm}/seed{seed}")
        self._state, self._control = TrainerState(), TrainerControl()
        self._callbacks: dict[str, Any] = dict.fromkeys(names)
        self.call("on_init_end")
        self.call("on_train_begin")

    def send(self, rows: Iterable[Row]) -> None:
        for row in rows:
            if "loss" in row and row["step"] > self._state.global_step:
                self._state.global_step = row["step"]
                numbers = {key: value for key, value in row.items() if isinstance(value, int | float)}
                self.call("on_log", logs={key: value for key, value in numbers.items() if key != "step"})

    def call(self, event: str, **more: Any) -> None:
        from transformers.integrations import get_reporting_integration_callbacks

        for name, callback in list(self._callbacks.items()):
            try:
                if callback is None:
                    callback = self._callbacks[name] = get_reporting_integration_callbacks([name])[0]()
                getattr(callback, event)(self._args, self._state, self._control, model=None, **more)
            except Exception as error:
                del self._callbacks[name]
                log.warning(
                    "training goes on without %s, which failed: %s: %s", name, type(error).__name__, error
                )
