"""Training on a loss that needs the whole policy table at once, as a game's does."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Any

import torch
from accelerate.utils import gather_object
from torch import Tensor

from fullgroup.models.scoring.tree import Tokens, group_menus
from fullgroup.training.arguments import FGPOConfig
from fullgroup.training.loop import MenuTrainer, Metrics
from fullgroup.training.run import Trained, TrainingRun


@dataclass(frozen=True)
class TableStep:
    prompts: Sequence[Tokens]
    candidates: Sequence[Sequence[Tokens]]
    loss: Callable[[list[Tensor]], tuple[Tensor, Metrics]]
    """From each prompt's summed log-probabilities, on the CPU, to the loss and what to log."""


class TableTrainer(MenuTrainer):
    def __init__(self, model: Any, args: FGPOConfig, problem: Callable[[int], TableStep]) -> None:
        super().__init__(model, args, train_dataset=range(args.max_steps))
        self._problem = problem

    def updates_per_epoch(self) -> int:
        return self.args.max_steps

    def batch(self, step: int) -> list[int]:
        return [step]

    def backward(self, part: list[int], total: int) -> float:
        if not part:
            return 0.0
        table = self._problem(part[0])
        groups = group_menus(table.prompts, table.candidates, self.token_budget)
        mine = self.share([row for group in groups for row in group])
        scores = self.score([table.prompts[row] for row in mine], [table.candidates[row] for row in mine])

        # Every process sees the whole table, finds the same gradient on it, and carries back its own rows'.
        rows = dict(
            gather_object([(row, score.detach().cpu()) for row, score in zip(mine, scores, strict=True)])
        )
        leaves = [rows[row].clone().requires_grad_() for row in range(len(rows))]
        if not all(leaf.isfinite().all() for leaf in leaves):
            return float("nan")
        loss, metrics = table.loss(leaves)
        gradients = torch.autograd.grad(loss, leaves, materialize_grads=True)
        if scores:
            pulls = [score @ gradients[row].to(score.device) for row, score in zip(mine, scores, strict=True)]
            self.accelerator.backward(torch.stack(pulls).sum())
        self.observe(metrics)
        return loss.item() / self.accelerator.num_processes


def train_table(run: TrainingRun, steps: int, problem: Callable[[int], TableStep]) -> Trained | None:
    args = FGPOConfig(**run.arguments(steps), token_budget=run.workspace.compute.token_budget)
    return run.train(TableTrainer(run.model(), args, problem))
