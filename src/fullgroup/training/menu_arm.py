"""Trains one arm, of any objective, on rows of prompt, candidates and rewards."""

import math
from collections.abc import Callable, Sequence
from pkgutil import resolve_name
from typing import Any

from fullgroup.config.objectives import find_objective
from fullgroup.config.policies import PAPERS_POLICY
from fullgroup.config.training import MenuTraining
from fullgroup.store.records import Row
from fullgroup.training.arguments import FGPOConfig
from fullgroup.training.fgpo import FGPOTrainer
from fullgroup.training.run import Trained, TrainingRun


def train_arm(
    run: TrainingRun, arm: MenuTraining, rows: Sequence[Row], parse: Callable[[str, Row], int | None]
) -> Trained | None:
    """`parse` reads the replies of `free` GRPO."""
    rows, model = rows[: arm.train_questions], run.model()
    if arm.format_steps:
        _teach_format(run, arm, model, rows)
    objective = find_objective(arm.objective, arm.mode)
    if not objective.learns:
        return run.keep_untrained(model)
    steps = arm.steps or arm.epochs * math.ceil(len(rows) / arm.batch_size)
    if objective.trainer:
        return run.train(resolve_name(objective.trainer)(run, arm, model, rows, steps, parse))
    settings = {
        {"group_size": "num_generations"}.get(key, key): getattr(arm, key)
        for key in ("objective", "policy", *objective.settings, *arm.policy_keys())
        if key != "mode"
    }
    return run.train(_trainer(run, arm, model, rows, run.arguments(steps) | settings))


def _teach_format(run: TrainingRun, arm: MenuTraining, model: Any, rows: Sequence[Row]) -> None:
    """It reads none of the arm's optimiser settings, so compared arms start from the same weights."""
    arguments = run.arguments(arm.format_steps) | {
        "objective": "format",
        "policy": PAPERS_POLICY,
        "output_dir": str(run.workspace.state / "format"),
        "learning_rate": arm.format_learning_rate,
        "lr_scheduler_type": "constant",
        "warmup_steps": 0,
        "max_grad_norm": 1.0,
    }
    run.fit(_trainer(run, arm, model, rows, arguments), f"{run.name}, reply format", checkpoints=[])
    # Accelerate wrapped this for mixed precision, and the next trainer will do so again.
    vars(model).pop("forward", None)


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
