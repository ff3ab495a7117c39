"""The loop that every menu objective shares, on `transformers.Trainer`."""

import math
from collections import defaultdict
from collections.abc import Callable, Iterator, Sequence
from typing import Any

import torch
from accelerate.utils import gather_object
from torch import Tensor
from torch.utils.data import DataLoader
from transformers import Trainer

from fullgroup.errors import UserError
from fullgroup.models.scoring.budget import resolve_budget
from fullgroup.models.scoring.candidates import score_candidates
from fullgroup.models.scoring.lora import fuse_lora
from fullgroup.models.scoring.tree import Tokens

Metrics = dict[str, float]


class MenuTrainer(Trainer):
    """Subclasses say what each update's parts are, and take the backward pass of one part.

    An update may need any number of passes on each process, none included. So the passes go around
    DistributedDataParallel, and gradients are summed across processes once, when the update is complete.
    """

    def __init__(self, model: Any, args: Any, **keywords: Any) -> None:
        super().__init__(model=model, args=args, **keywords)
        _zero_dropout(fuse_lora(self.model))
        self._seen: defaultdict[str, list[float]] = defaultdict(list)

    def updates_per_epoch(self) -> int:
        raise NotImplementedError

    def batch(self, step: int) -> list[int]:
        """The examples of one update, over all processes."""
        raise NotImplementedError

    def backward(self, part: list[int], total: int) -> float:
        """Adds this process's share of the gradient of `part`, and returns its share of the update's loss."""
        raise NotImplementedError

    @property
    def token_budget(self) -> int:
        return resolve_budget(self.model, self.args.token_budget)

    def score(self, prompts: Sequence[Tokens], candidates: Sequence[Sequence[Tokens]]) -> list[Tensor]:
        return score_candidates(self.model, prompts, candidates, self.token_budget)

    def share(self, items: Sequence[Any]) -> Sequence[Any]:
        """This process's run of the items. Neighbours stay together, since they share prefixes."""
        rank, count = self.accelerator.process_index, self.accelerator.num_processes
        return items[len(items) * rank // count : len(items) * (rank + 1) // count]

    def observe(self, metrics: Metrics) -> None:
        for name, value in metrics.items():
            self._seen[name].append(value)

    def get_train_dataloader(self) -> DataLoader:
        return DataLoader(
            _Indices(len(self.train_dataset)), batch_sampler=_Parts(self), collate_fn=_as_inputs
        )

    def _run_epoch(self, *arguments: Any, **keywords: Any) -> None:
        # Trainer asks whether it is done only after an update, so a finished run would take one more.
        if self.state.global_step < self.state.max_steps:
            super()._run_epoch(*arguments, **keywords)

    def get_batch_samples(self, epoch_iterator: Iterator, num_batches: int, device: Any) -> tuple[list, int]:
        parts = [next(epoch_iterator) for _ in range(num_batches)]
        return parts, sum(len(part["examples"]) for part in parts)

    def training_step(self, model: Any, inputs: dict[str, list[int]], num_items_in_batch: int) -> Tensor:
        checkpointing = getattr(self.model, "is_gradient_checkpointing", False)
        if self.model.training != checkpointing:
            self.model.train(checkpointing)
        own = torch.tensor(self.backward(inputs["examples"], num_items_in_batch), device=self.args.device)
        loss = self.accelerator.reduce(own, "sum")
        if not math.isfinite(loss):
            raise UserError(
                f"the loss is {loss.item()} at update {self.state.global_step + 1}; "
                "stopped before applying it. Try a lower learning rate, or another dtype"
            )
        if self.accelerator.sync_gradients and self.accelerator.num_processes > 1:
            self._sum_gradients()
        return loss

    def _sum_gradients(self) -> None:
        trained = [parameter for parameter in self.model.parameters() if parameter.requires_grad]
        flat = torch.cat([(torch.zeros_like(p) if p.grad is None else p.grad).flatten() for p in trained])
        summed = self.accelerator.reduce(flat, "sum").split([parameter.numel() for parameter in trained])
        for parameter, gradient in zip(trained, summed, strict=True):
            parameter.grad = gradient.view_as(parameter).to(parameter.dtype)

    def log(self, logs: Metrics, start_time: float | None = None) -> None:
        if "loss" in logs:
            logs.update(mean_metrics(self._seen))
            self._seen.clear()
        super().log(logs, start_time)


def mean_metrics(seen: dict[str, list[float]]) -> Metrics:
    """The mean of each metric's values, over all processes."""
    joined: defaultdict[str, list[float]] = defaultdict(list)
    for name, values in gather_object(list(seen.items())):
        joined[name] += values
    return {name: math.fsum(values) / len(values) for name, values in joined.items()}


def _zero_dropout(model: Any) -> None:
    for module in model.modules():
        if isinstance(module, torch.nn.Dropout):
            module.p = 0.0
        for name in ("attention_dropout", "dropout"):
            if isinstance(getattr(module, name, None), float):
                setattr(module, name, 0.0)


class _Indices(torch.utils.data.Dataset):
    def __init__(self, count: int) -> None:
        self._count = count

    def __len__(self) -> int:
        return self._count

    def __getitem__(self, index: int) -> int:
        return index


_as_inputs: Callable[[list[int]], dict[str, list[int]]] = lambda examples: {"examples": examples}  # noqa: E731


class _Parts:
    """The current epoch's updates, each cut into as many parts as there are accumulation steps."""

    def __init__(self, trainer: MenuTrainer) -> None:
        self._trainer = trainer
        self._parts = trainer.args.gradient_accumulation_steps

    def __len__(self) -> int:
        return self._trainer.updates_per_epoch() * self._parts

    def __iter__(self) -> Iterator[list[int]]:
        updates = self._trainer.updates_per_epoch()
        first = self._trainer.state.global_step // updates * updates
        for step in range(first, first + updates):
            batch = self._trainer.batch(step)
            yield from (batch[part :: self._parts] for part in range(self._parts))
