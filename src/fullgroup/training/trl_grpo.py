"""TRL's `GRPOTrainer`, set up so that a run depends on its seed and not on its batching."""

from collections.abc import Iterator
from contextlib import contextmanager
from functools import partial
from itertools import takewhile
from typing import Any, NamedTuple

import torch
from accelerate.utils import gather_object
from transformers import GenerationConfig
from trl import GRPOTrainer
from trl.generation import vllm_generation
from trl.models import unwrap_model_for_generation

from fullgroup.models.engines.base import Request
from fullgroup.models.engines.choice import choose_engine
from fullgroup.models.engines.generation import generate_batch
from fullgroup.models.engines.transformers import SeededNoise
from fullgroup.models.engines.vllm import HF_FORMATS, prepare_vllm
from fullgroup.models.hub.loading import resolve_dtype
from fullgroup.models.hub.size import billions_in
from fullgroup.models.prompts.rendering import require_fit
from fullgroup.randomness import derive_seed
from fullgroup.training.run import TrainingRun


def grpo_arguments(run: TrainingRun, steps: int, max_tokens: int) -> dict[str, Any]:
    """Everything for `GRPOConfig` but the batch sizes."""
    arguments = run.arguments(steps) | {
        "loss_type": "grpo",
        "scale_rewards": "group",
        "beta": 0.0,
        "num_iterations": 1,
        "num_generations": run.arm.group_size,
        "temperature": run.arm.temperature,
        "max_completion_length": max_tokens,
        "disable_dropout": True,
        "shuffle_dataset": False,
        "chat_template_kwargs": {"enable_thinking": run.handle.settings.thinking},
        "trust_remote_code": run.handle.settings.trust_remote_code,
    }
    run.workspace.engines.add(engine := choose_engine(run.handle.settings))
    if engine != "vllm":
        return arguments
    prepare_vllm()
    context = getattr(run.model_config.get_text_config(), "max_position_embeddings", None)
    return arguments | {
        "use_vllm": True,
        "vllm_mode": "colocate",
        # vLLM gets the adapter merged into its weights, which in 16 bits rounds much of a small update away.
        "vllm_importance_sampling_correction": True,
        "vllm_gpu_memory_utilization": _vllm_share(run),
        "vllm_max_model_length": min(filter(None, [run.workspace.compute.vllm_context, context])),
        # Asleep, vLLM gives its memory back for the update. Only CUDA can do that.
        "vllm_enable_sleep_mode": torch.cuda.is_available(),
    }


def on_one_gpu(args: Any) -> Any:
    """A lone process that sees several GPUs would get `DataParallel`, and a batch for each of them."""
    args._n_gpu = min(args.n_gpu, 1)
    return args


def _vllm_share(run: TrainingRun) -> float:
    """What is left of the GPU beside the trainer's own copy of the weights."""
    if not torch.cuda.is_available():
        return run.workspace.compute.vllm_memory
    size = 1e9 * billions_in(run.handle.folder) * resolve_dtype(run.handle.settings.dtype).itemsize
    weights = size / torch.cuda.get_device_properties(0).total_memory
    return round(max(0.1, run.workspace.compute.vllm_memory - weights - 0.05), 2)


@contextmanager
def _vllm_in(dtype: torch.dtype) -> Iterator[None]:
    """TRL gives vLLM no dtype, so it would sample in half precision from a model trained in float32."""
    if (engine := getattr(vllm_generation, "LLM", None)) is not None:
        vllm_generation.LLM = partial(engine, dtype=str(dtype).removeprefix("torch."), **HF_FORMATS)
    try:
        yield
    finally:
        if engine is not None:
            vllm_generation.LLM = engine


class Sample(NamedTuple):
    tokens: list[int]
    """With the end token."""
    log_probabilities: list[float] | None = None
    """By which each was drawn, where that was not from the trainer's own model."""


def _sample(output: Any) -> Sample:
    tokens = list(output.token_ids)
    return Sample(tokens, [step[token].logprob for token, step in zip(tokens, output.logprobs, strict=True)])


class SeededGRPOTrainer(GRPOTrainer):
    """Seeds each reply from the run's seed, the update, and the reply's place in the whole update.

    TRL seeds vLLM by process rank alone, so all of a study's seeds would share one stream of samples, and a
    resumed run would start that stream again.
    """

    def __init__(self, model: Any, reward_funcs: Any, args: Any, **keywords: Any) -> None:
        with _vllm_in(model.dtype):
            super().__init__(model, reward_funcs, on_one_gpu(args), **keywords)
        self._seeds: list[int] = []
        self._drawn = (-1, 0)
        self._vllm_awake = False
        if self.use_vllm:
            engine = self.vllm_generation.llm
            engine.generate = partial(self._generate_with_vllm, engine.generate)

    def generate_seeded(self, prompts: list[list[int]], seeds: list[int]) -> list[Sample]:
        """Each prompt's reply. A process may call this any number of times an update."""
        self._require_fit(prompts)
        if self.use_vllm:
            from vllm import SamplingParams

            self._wake_vllm()
            self._seeds = seeds
            params = SamplingParams(
                temperature=self.temperature,
                max_tokens=self.max_completion_length,
                stop_token_ids=self.eos_token_ids,
                logprobs=0,
            )
            requests = [{"prompt_token_ids": prompt} for prompt in prompts]
            outputs = self.vllm_generation.llm.generate(requests, sampling_params=params, use_tqdm=False)
            return [_sample(output.outputs[0]) for output in outputs]
        size = self.args.per_device_train_batch_size
        replies = []
        with unwrap_model_for_generation(self.model_wrapped, self.accelerator) as model, torch.no_grad():
            for start in range(0, len(prompts), size):
                part = slice(start, start + size)
                replies += self._generate_with_transformers(model, prompts[part], seeds[part])
        return [Sample(reply) for reply in replies]

    def _generate_single_turn(self, prompt_ids: list[list[int]], *rest: Any, **keywords: Any) -> Any:
        seeds = self._next_seeds(len(prompt_ids))
        if not self.use_vllm:
            return [sample.tokens for sample in self.generate_seeded(prompt_ids, seeds)], None, None
        # TRL's own path also returns vLLM's log-probabilities, which its importance weights need.
        self._require_fit(prompt_ids)
        self._seeds = seeds
        return super()._generate_single_turn(prompt_ids, *rest, **keywords)

    def _wake_vllm(self) -> None:
        if not self._vllm_awake:
            self.vllm_generation.sync_weights()
            if self.args.vllm_enable_sleep_mode:
                self.vllm_generation.llm.wake_up(tags=["kv_cache"])
            self._vllm_awake = True

    def _prepare_inputs(self, batch: Any) -> Any:
        inputs = super()._prepare_inputs(batch)
        if self._vllm_awake and self.args.vllm_enable_sleep_mode:
            self.vllm_generation.llm.sleep(level=2)
        self._vllm_awake = False
        return inputs

    def _require_fit(self, prompts: list[list[int]]) -> None:
        require_fit(self.model.config, max(map(len, prompts), default=0) + self.max_completion_length)

    def _next_seeds(self, count: int) -> list[int]:
        step, drawn = self._drawn if self._drawn[0] == self.state.global_step else (self.state.global_step, 0)
        counts = gather_object([count])
        first = drawn + sum(counts[: self.accelerator.process_index])
        self._drawn = step, drawn + sum(counts)
        return [derive_seed("reply", self.args.seed, step, place) for place in range(first, first + count)]

    def _generate_with_vllm(
        self, generate: Any, prompts: list[Any], sampling_params: Any, **rest: Any
    ) -> Any:
        each = [sampling_params.clone() for _ in prompts]
        for params, seed in zip(each, self._seeds, strict=True):
            params.seed = seed
        return generate(prompts, sampling_params=each, **rest)

    def _generate_with_transformers(
        self, model: Any, prompts: list[list[int]], seeds: list[int]
    ) -> list[list[int]]:
        stops = self.eos_token_ids
        noise = SeededNoise(
            [Request("", self.max_completion_length, self.temperature, seed) for seed in seeds]
        )
        plain = GenerationConfig(
            do_sample=False,
            repetition_penalty=1.0,
            max_new_tokens=self.max_completion_length,
            eos_token_id=stops,
            pad_token_id=stops[0],
            use_cache=True,
        )
        rows = generate_batch(model, prompts, stops[0], generation_config=plain, logits_processor=[noise])
        return [row[: len(list(takewhile(lambda token: token not in stops, row))) + 1] for row in rows]
