"""`FGPOTrainer`: trains a policy on prompts whose possible replies can be listed."""

import math
from collections import defaultdict
from collections.abc import Callable, Sequence
from copy import copy
from pathlib import Path
from typing import Any

import numpy as np
import torch
from transformers import set_seed

from fullgroup.config.objectives import Objective, find_objective
from fullgroup.config.policies import load_policy
from fullgroup.errors import UserError
from fullgroup.models.hub.adapters import ADAPTER_CONFIG, ADAPTER_WEIGHTS, require_whole
from fullgroup.models.hub.pretrained import (
    find_file,
    find_tokenizer,
    hub_options,
    load_pretrained,
    renderer_for,
)
from fullgroup.models.scoring.adapter_check import warn_if_adapter_changes_nothing
from fullgroup.policies.model_policy import attach_policy, detach_policy
from fullgroup.policies.policy_file import POLICY_FILE, PolicyFile, PromptFormat
from fullgroup.progress import progress_bar
from fullgroup.store.records import Row
from fullgroup.training.adapter_files import AdapterFiles
from fullgroup.training.arguments import FGPOConfig
from fullgroup.training.examples import (
    Example,
    bonus_scale,
    column_rewards,
    in_batches,
    pack_menu,
    typical_span,
)
from fullgroup.training.float32 import with_float32_weights
from fullgroup.training.loop import MenuTrainer, Metrics, mean_metrics
from fullgroup.training.order import batch_at
from fullgroup.training.own_objective import load_objective
from fullgroup.training.reward_function import FunctionRewards, RewardFunction
from fullgroup.training.rows import Stream, all_rows, named_sets, training_rows
from fullgroup.training.secrets import revealed
from fullgroup.training.trainable import active_adapter, trainable_model
from fullgroup.training.visits import MenuLosses

_SAMPLED_ROWS = 4
_PASSES_IN_A_BATCH = 16


class FGPOTrainer(MenuTrainer):
    """Scores every candidate of each prompt, and follows the exact gradient of the expected reward.

    Rows have `prompt` (text or chat messages), `candidates` and `rewards` (one for each candidate).
    In place of that column, `reward_func(prompt, candidate, **columns)` can give the rewards; they are kept
    under `output_dir`. `train()` leaves the trained model, or its adapter, in `output_dir`.
    """

    checks_adapter = True
    """`train()` warns if the adapter changes no score."""

    def __init__(
        self,
        model: Any,
        args: FGPOConfig | None = None,
        train_dataset: Any = None,
        eval_dataset: Any = None,
        processing_class: Any = None,
        reward_func: RewardFunction | None = None,
        callbacks: list[Any] | None = None,
        optimizers: tuple[Any, Any] = (None, None),
        peft_config: Any = None,
    ) -> None:
        args = args or FGPOConfig(output_dir="fgpo")
        if not isinstance(args, FGPOConfig):
            raise UserError(f"args must be an FGPOConfig, got {type(args).__name__}")
        if not (reward_func is None or callable(reward_func)):
            raise UserError(f"reward_func must be one function, got {reward_func!r:.60}")
        self._objective = load_objective(args.objective, args.objective_settings)
        rows = None if train_dataset is None else training_rows(train_dataset, args.max_steps > 0)
        args.model_init_kwargs = args.model_init_kwargs  # hides a token that was added to the dict since
        options = revealed(args.model_init_kwargs or {})
        source = model if isinstance(model, str | Path) else None
        if source is not None:
            has_adapter = peft_config or find_file(str(source), ADAPTER_CONFIG, **hub_options(options))
            dtype = torch.bfloat16 if args.bf16 and has_adapter else torch.float32
            model = load_pretrained(source, {"dtype": dtype} | options, trainable=True)
        if processing_class is None:
            processing_class = find_tokenizer(model, source, options, "processing_class")
        if peft_config is not None:
            set_seed(args.seed)
        self._stream = rows if isinstance(rows, Stream) else None
        super().__init__(
            with_float32_weights(trainable_model(model, peft_config), args.bf16 or args.fp16),
            args,
            train_dataset=range(args.max_steps) if self._stream else rows,
            eval_dataset=eval_dataset,
            processing_class=processing_class,
            callbacks=callbacks,
            optimizers=optimizers,
        )
        adapter = active_adapter(self.model)
        self._adapter = None if adapter is None else AdapterFiles(self.model, adapter)
        self._renderer = renderer_for(
            self.model, processing_class, args.enable_thinking, args.chat_template_kwargs
        )
        self._policy, self._reward_func = load_policy(args.policy), reward_func
        self._stream_rewards: Callable[[Row, int], list[float]] = column_rewards
        # Of a stream, these are only its first rows, so that a mistake in them shows at once.
        first = rows.first(self._batch_size()) if isinstance(rows, Stream) else rows
        self._examples = [] if first is None else self._prepare(first)
        self._prompt_format = PromptFormat.common(() if first is None else first)
        self._eval_sets = {} if eval_dataset is None else self._prepare_eval(eval_dataset)
        self._span = typical_span(self._examples)
        self._bonus_scale = 1.0
        if self._examples and "entropy_bonus" in self._objective.settings:
            self._bonus_scale = bonus_scale(self._span, args.entropy_bonus, self._objective)

    def _prepare(self, rows: Sequence[Row]) -> list[Example]:
        menus = list(map(pack_menu, self._policy.encode(enumerate(rows), self._renderer, self.model.config)))
        if self._reward_func is None:
            return [Example(*menus[n], np.array(column_rewards(row, n))) for n, row in enumerate(rows)]
        examples = []
        with (
            self.accelerator.main_process_first(),
            self._function_rewards(self._reward_func) as rewards,
            progress_bar("rewards", len(rows), "prompt") as bar,
        ):
            for index, row in enumerate(rows):
                examples.append(Example(*menus[index], np.array(rewards(row, index))))
                bar.update()
        return examples

    def _function_rewards(self, function: RewardFunction) -> FunctionRewards:
        return FunctionRewards(function, Path(self.args.output_dir, "rewards"))

    def _prepare_eval(self, dataset: Any) -> dict[str, list[Example]]:
        if (sets := named_sets(dataset)) is None:
            return {"": self._prepare(all_rows(dataset))}
        return {f"_{name}": self._prepare(all_rows(rows)) for name, rows in sets.items()}

    def _batch_size(self) -> int:
        processes = 1 if self.accelerator.split_batches else self.accelerator.num_processes
        size = self.args.per_device_train_batch_size * self.args.gradient_accumulation_steps * processes
        return size if self._stream else min(size, len(self._examples))

    def updates_per_epoch(self) -> int:
        return self.args.max_steps if self._stream else math.ceil(len(self._examples) / self._batch_size())

    def batch(self, step: int) -> list[int]:
        size, seed = (
            self._batch_size(),
            self.args.seed if self.args.data_seed is None else self.args.data_seed,
        )
        if self._stream:
            return list(range(step * size, (step + 1) * size))
        return batch_at(step, size, len(self._examples), seed)

    def _own_examples(self, part: list[int]) -> list[tuple[int, Example]]:
        if self._stream is None:
            ordered = sorted(part, key=lambda index: self._examples[index].prompt())
            return [(index, self._examples[index]) for index in self.share(ordered)]
        rows = [(index, self._stream.row(index, self._batch_size())) for index in self.share(part)]
        menus = list(self._policy.encode(rows, self._renderer, self.model.config))
        self._prompt_format = PromptFormat.common((row for _, row in rows), self._prompt_format)
        return [
            (index, Example(*pack_menu(menu), np.array(self._stream_rewards(row, index))))
            for (index, row), menu in zip(rows, menus, strict=True)
        ]

    def backward(self, part: list[int], total: int) -> float:
        summed = 0.0
        for pack in self._losses(self._objective, self.args).by_pack(self._own_examples(part)):
            for _, metrics in pack:
                self.observe(metrics)
            loss = torch.stack([loss for loss, _ in pack]).sum() / total
            self.accelerator.backward(loss)
            summed += loss.item()
        return summed

    def _losses(self, objective: Objective, args: FGPOConfig) -> MenuLosses:
        steps, args = (self.state.global_step, self.state.max_steps), copy(args)
        args.entropy_bonus *= self._bonus_scale
        return MenuLosses(self.model, args, objective, self.token_budget, *steps, self._span or 1)

    def train(self, *arguments: Any, **keywords: Any) -> Any:
        if not self._examples:
            raise UserError("training needs a train_dataset")
        if self._stream and self._reward_func:
            self._stream_rewards = self._function_rewards(self._reward_func)
        detach_policy(self.model)
        try:
            result = super().train(*arguments, **keywords)
        finally:
            attach_policy(self.model, self._policy_file())
            if isinstance(self._stream_rewards, FunctionRewards):
                self._stream_rewards.save()
        self.save_model()
        prompts, candidates = zip(
            *(example.menu() for example in self._examples[:_SAMPLED_ROWS]), strict=True
        )
        frozen = [weight for weight in self.model.parameters() if not weight.requires_grad]
        warn_if_adapter_changes_nothing(self.model, prompts, candidates, self.args.token_budget)
        for weight in frozen:  # PEFT unfreezes all of an adapter when it turns it on again
            weight.requires_grad_(False)
        return result

    def _policy_file(self) -> PolicyFile:
        args, common = self.args, self._prompt_format or PromptFormat()
        prompt_format = common.with_arguments(args.enable_thinking, args.chat_template_kwargs)
        weights = args.menu_weight, args.imitation_weight
        generates = self._objective.teaches_generation(args.stays_on_menu, *weights)
        return PolicyFile(
            policy=args.policy, temperature=args.temperature, generates=generates, prompt_format=prompt_format
        )

    def _save(self, output_dir: str | None = None, state_dict: dict | None = None) -> None:
        folder = Path(output_dir or self.args.output_dir)
        given = self.args
        self.args: Any = given.storable()
        try:
            super()._save(str(folder), state_dict)
        finally:
            self.args = given
        self._policy_file().write(folder)
        if self._adapter:
            self._adapter.complete(folder)
        else:
            # An earlier run's adapter would be loaded in place of these weights.
            for name in (ADAPTER_CONFIG, ADAPTER_WEIGHTS):
                (folder / name).unlink(missing_ok=True)

    def _load_from_checkpoint(self, resume_from_checkpoint: str, model: Any = None) -> None:
        require_whole(Path(resume_from_checkpoint))
        file = Path(resume_from_checkpoint, POLICY_FILE)
        if (policy := PolicyFile.read(file).policy if file.is_file() else None) not in (
            None,
            self.args.policy,
        ):
            raise UserError(f"{file.parent} was trained under policy={policy!r}; set that to go on from it")
        if self._adapter:
            self._adapter.restore(Path(resume_from_checkpoint))
        else:
            super()._load_from_checkpoint(resume_from_checkpoint, model)

    def _load_best_model(self) -> None:
        self._load_from_checkpoint(str(self.state.best_model_checkpoint))

    def evaluate(
        self, eval_dataset: Any = None, ignore_keys: Any = None, metric_key_prefix: str = "eval"
    ) -> Metrics:
        """FGPO's loss, the expected reward, the entropy and the top candidate's reward, on whole menus."""
        if isinstance(eval_dataset, str) and f"_{eval_dataset}" in self._eval_sets:
            sets = {"": self._eval_sets[f"_{eval_dataset}"]}
        else:
            sets = self._eval_sets if eval_dataset is None else self._prepare_eval(eval_dataset)
        if not sets:
            raise UserError("evaluation needs an eval_dataset")
        metrics = {
            f"{metric_key_prefix}{suffix}_{name}": value
            for suffix, examples in sets.items()
            for name, value in self._measure(self.share(examples)).items()
        }
        self.log(metrics)
        self.control: Any = self.callback_handler.on_evaluate(self.args, self.state, self.control, metrics)
        return metrics

    @torch.no_grad()
    def _measure(self, examples: Sequence[Example]) -> Metrics:
        seen, args = defaultdict(list), copy(self.args)
        args.stay_on_menu = False
        for batch in in_batches(examples, _PASSES_IN_A_BATCH * self.token_budget):
            for pack in self._losses(find_objective("fgpo"), args).by_pack(list(enumerate(batch))):
                for loss, metrics in pack:
                    del metrics["dead_groups"]
                    for name, value in (metrics | {"loss": loss.item()}).items():
                        seen[name].append(value)
        return mean_metrics(seen)
