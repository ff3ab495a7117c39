"""The baselines that TRL trains on a list of menus: GRPO on generated replies, and DPO."""

from collections.abc import Callable, Sequence
from typing import Any

import numpy as np
from accelerate.utils import gather_object
from datasets import Dataset, disable_progress_bars
from torch.utils.data import SequentialSampler
from trl import DPOConfig, DPOTrainer, GRPOConfig

from fullgroup.config.training import MenuTraining
from fullgroup.errors import UserError
from fullgroup.policies.encoding import token_menus
from fullgroup.randomness import derive_rng
from fullgroup.store.records import Row
from fullgroup.training.advantages import group_advantages
from fullgroup.training.order import batch_at
from fullgroup.training.run import TrainingRun
from fullgroup.training.scored_menu import draw_best
from fullgroup.training.trl_grpo import SeededGRPOTrainer, grpo_arguments, on_one_gpu

Parser = Callable[[str, Row], int | None]
"""The entry of a row's menu that a generated reply names, if any."""

_SPARE_TOKENS = 8


def _visits(run: TrainingRun, steps: int, size: int, count: int) -> list[int]:
    """Every update's rows, laid end to end, so that TRL reads them in the menu trainer's order."""
    disable_progress_bars()
    return [index for step in range(steps) for index in batch_at(step, size, count, run.seed)]


class _MenuGRPOTrainer(SeededGRPOTrainer):
    """Generates from the tokens that the scorer sees. To TRL, a prompt is its row's number."""

    def __init__(self, prompt_ids: list[list[int]], *arguments: Any, **keywords: Any) -> None:
        super().__init__(*arguments, **keywords)
        self._prompt_ids = prompt_ids

    def _tokenize_prompts(self, prompts: list[str]) -> Any:
        return [self._prompt_ids[int(row)] for row in prompts], None, {}


def grpo_trainer(
    run: TrainingRun, arm: MenuTraining, model: Any, rows: Sequence[Row], steps: int, parse: Parser
) -> Any:
    """A reply that does not parse earns the row's `unparsed` reward, or else its lowest."""
    if not rows:
        raise UserError("the data set has no rows")
    size = min(arm.batch_size, len(rows))
    menus = list(token_menus(enumerate(rows), run.renderer, model.config))
    longest = max(len(candidate) for _, candidates in menus for candidate in candidates)

    def table_reward(completions: list[str], row: list[int], log_metric: Any, **_: Any) -> list[float]:
        rewards, parsed = [], []
        for completion, index in zip(completions, row, strict=True):
            menu = rows[index]
            entry = parse(completion, menu)
            parsed.append(entry is not None)
            rewards.append(
                menu.get("unparsed", min(menu["rewards"])) if entry is None else menu["rewards"][entry]
            )
        dead = group_advantages(np.reshape(gather_object(rewards), (-1, arm.group_size)))[1]
        log_metric("dead_groups", float(dead.mean()))
        log_metric("parse_rate", float(np.mean(parsed)))
        return rewards

    args = GRPOConfig(
        **grpo_arguments(run, steps, longest + _SPARE_TOKENS), **run.micro_batches(size * arm.group_size)
    )
    visits = [{"prompt": str(index), "row": index} for index in _visits(run, steps, size, len(rows))]
    return _MenuGRPOTrainer(
        [prompt for prompt, _ in menus],
        model,
        reward_funcs=table_reward,
        args=args,
        train_dataset=Dataset.from_list(visits),
        processing_class=run.renderer.tokenizer,
    )


class _DPOTrainer(DPOTrainer):
    """Takes rows as they are: tokenised like the scorer's menus, and already in order."""

    def _prepare_dataset(self, dataset: Any, *_: Any, **__: Any) -> Any:
        return dataset

    def _get_train_sampler(self, *_: Any) -> Any:
        return SequentialSampler(self.train_dataset)


def dpo_trainer(
    run: TrainingRun, arm: MenuTraining, model: Any, rows: Sequence[Row], steps: int, _: Parser
) -> Any:
    """The best entry against one drawn from those with a lower reward. A menu of equals has no such pair."""
    rows = [row for row in rows if min(row["rewards"]) < max(row["rewards"])]
    if not rows:
        raise UserError(f"{run.name} has nothing to prefer: every menu's rewards are all equal")
    size = min(arm.batch_size, len(rows))
    menus = list(token_menus(enumerate(rows), run.renderer, model.config))
    examples = []
    for visit, index in enumerate(_visits(run, steps, size, len(rows))):
        (prompt, candidates), rewards = menus[index], np.array(rows[index]["rewards"])
        best = draw_best(rows[index]["rewards"], derive_rng("best", run.seed, index))
        worse = derive_rng("worse", run.seed, visit).choice(np.flatnonzero(rewards < rewards[best]))
        examples.append(
            {"prompt_ids": prompt, "chosen_ids": candidates[best], "rejected_ids": candidates[worse]}
        )
    args = DPOConfig(**run.arguments(steps), **run.micro_batches(size), max_length=None, beta=arm.dpo_beta)
    return _DPOTrainer(
        model,
        args=on_one_gpu(args),
        train_dataset=Dataset.from_list(examples),
        processing_class=run.renderer.tokenizer,
    )
