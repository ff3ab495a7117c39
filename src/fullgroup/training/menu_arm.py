"""Trains one arm, of any objective, on rows of prompt, candidates and rewards."""

import math
from collections.abc import Callable, Sequence
from pkgutil import resolve_name
from typing import Any

from fullgroup.config.objectives import find_objective
from fullgroup.config.training import MenuTraining
from fullgroup.pipeline.planned import PlannedJob
from fullgroup.training.arguments import FGPOConfig
from fullgroup.training.examples import Row
from fullgroup.training.fgpo import FGPOTrainer
from fullgroup.training.run import TrainingRun


def train_menu_arm(job: PlannedJob, rows: Sequence[Row], parse: Callable[[str, Row], int | None]) -> None:
    """The job's settings hold `name`, `seed` and `arm`. `parse` reads the replies of `free` GRPO."""
    arm = MenuTraining.model_validate(job.settings["arm"])
    rows = rows[: arm.train_questions]
    name, seed = job.settings["name"], job.settings["seed"]
    run = TrainingRun(name, seed, arm, job.model, job.workspace, job.adapters(name, seed))
    model = run.model()
    if arm.format_steps:
        teacher = resolve_name(find_objective("format").trainer)(run, arm, model, rows, arm.format_steps)
        run.fit(teacher, f"{run.name}, reply format", checkpoints=[])
        del teacher
        # Accelerate wrapped this for mixed precision, and the next trainer will do so again.
        vars(model).pop("forward", None)
    objective = find_objective(arm.objective, arm.mode)
    steps = arm.steps or arm.epochs * math.ceil(len(rows) / arm.batch_size)
    parser = [parse] if objective.mode == "free" else []
    trainer = resolve_name(objective.trainer)(run, arm, model, rows, steps, *parser)
    if trained := run.train(trainer) if objective.learns else run.keep_untrained(model):
        job.write("training", trained.rows, checkpoints=trained.checkpoints)


def no_trainer(run: TrainingRun, arm: MenuTraining, model: Any, rows: Sequence[Row], steps: int) -> None:
    return None


def menu_trainer(
    run: TrainingRun, arm: MenuTraining, model: Any, rows: Sequence[Row], steps: int
) -> FGPOTrainer:
    settings = {
        {"group_size": "num_generations"}.get(key, key): getattr(arm, key)
        for key in (*find_objective(arm.objective).settings, *arm.policy_keys())
        if key != "mode"
    }
    return _trainer(run, arm, model, rows, run.arguments(steps) | settings | {"objective": arm.objective})


def format_trainer(
    run: TrainingRun, arm: MenuTraining, model: Any, rows: Sequence[Row], steps: int
) -> FGPOTrainer:
    """It reads none of the arm's optimiser settings, so compared arms start from the same weights."""
    arguments = run.arguments(steps) | {
        "objective": "format",
        "output_dir": str(run.workspace.state / "format"),
        "learning_rate": arm.format_learning_rate,
        "lr_scheduler_type": "constant",
        "warmup_steps": 0,
        "max_grad_norm": 1.0,
    }
    return _trainer(run, arm, model, rows, arguments)


def _trainer(
    run: TrainingRun, arm: MenuTraining, model: Any, rows: Sequence[Row], arguments: dict[str, Any]
) -> FGPOTrainer:
    args = FGPOConfig(
        **arguments,
        per_device_train_batch_size=arm.batch_size,
        accelerator_config={"split_batches": True},
        token_budget=run.workspace.compute.token_budget,
        enable_thinking=run.handle.settings.thinking,
    )
    return FGPOTrainer(model, args, rows, processing_class=run.renderer.tokenizer)
