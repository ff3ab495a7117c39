"""Generation with vLLM: one engine, with prefix caching, for a model and all of a run's checkpoints."""

import os
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import Any

import torch
from safetensors import safe_open

from fullgroup.config.compute import Compute
from fullgroup.errors import UserError
from fullgroup.models.engines.base import Reply, Request
from fullgroup.models.engines.tokens import Codec, LocalBackend
from fullgroup.models.hub.adapters import ADAPTER_WEIGHTS, vllm_rank
from fullgroup.models.hub.devices import GET_COMPILER, NO_COMPILER, has_c_compiler
from fullgroup.models.hub.handle import ModelHandle
from fullgroup.models.hub.loading import resolve_dtype

# Enough requests to fill a GPU, and few enough that a signal to save is handled soon.
CHUNK = 512
PROBE = "One, two, three"
# Where a folder also has Mistral's own formats, vLLM would prefer them to the files that were checked.
HF_FORMATS = {"tokenizer_mode": "hf", "config_format": "hf", "load_format": "hf"}


def prepare_vllm() -> None:
    """FlashInfer's sampler and all-reduce are compiled at warm-up by nvcc, which few nodes have."""
    os.environ.setdefault("VLLM_USE_FLASHINFER_SAMPLER", "0")
    os.environ.setdefault("VLLM_ALLREDUCE_USE_FLASHINFER", "0")
    if torch.cuda.is_available() and not has_c_compiler():
        raise UserError(f"{NO_COMPILER}; {GET_COMPILER}, or give the model `engine: transformers`")


class VllmBackend(LocalBackend):
    def __init__(self, handle: ModelHandle, compute: Compute, lora_rank: int | None) -> None:
        # A forked worker cannot use CUDA once this process has.
        os.environ.setdefault("VLLM_WORKER_MULTIPROC_METHOD", "spawn")
        # In this process the engine outlives a TERM, so the job can finish a chunk and save it.
        os.environ.setdefault("VLLM_ENABLE_V1_MULTIPROCESSING", "0")
        prepare_vllm()
        from vllm import LLM

        self._codec = Codec(handle)
        options = engine_options(self._codec.config.get_text_config(), compute, lora_rank)
        self._context = options["max_model_len"]
        with handle.reading():
            self._llm = LLM(
                model=str(handle.folder),
                dtype=str(resolve_dtype(handle.settings.dtype)).removeprefix("torch."),
                trust_remote_code=handle.settings.trust_remote_code,
                **HF_FORMATS,
                **options,
            )
        self._loras: dict[Path, Any] = {}

    def stream(self, requests: Sequence[Request], adapter: Path | None) -> Iterator[tuple[int, Reply]]:
        lora = self._lora(adapter) if adapter else None
        for start in range(0, len(requests), CHUNK):
            chunk = list(map(self._codec.fitted, requests[start : start + CHUNK]))
            prompts = [self._prompt(request) for request in chunk]
            outputs = self._run(prompts, [self._sampling(request) for request in chunk], lora)
            for offset, (prompt, output) in enumerate(zip(prompts, outputs, strict=True)):
                yield start + offset, self._codec.reply(prompt, output.token_ids)

    def _prompt(self, request: Request) -> list[int]:
        prompt = self._codec.prompt(request)
        if (tokens := len(prompt) + request.max_tokens) > self._context:
            raise UserError(
                f"a prompt and its reply take {tokens:,} tokens, and vLLM made room for {self._context:,}; "
                "raise compute.vllm_context"
            )
        return prompt

    def _sampling(self, request: Request) -> Any:
        from vllm import SamplingParams

        return SamplingParams(
            temperature=request.temperature,
            seed=request.seed,
            max_tokens=request.max_tokens,
            stop_token_ids=self._codec.stops,
            detokenize=False,
        )

    def _run(self, prompts: list[list[int]], sampling: Any, lora: Any) -> list[Any]:
        inputs = [{"prompt_token_ids": prompt} for prompt in prompts]
        results = self._llm.generate(inputs, sampling, lora_request=lora, use_tqdm=False)
        return [result.outputs[0] for result in results]

    def _lora(self, adapter: Path) -> Any:
        from vllm.lora.request import LoRARequest

        if adapter not in self._loras:
            # Adapters that share a name or an id would share cached activations.
            number = len(self._loras) + 1
            self._loras[adapter] = lora = LoRARequest(f"checkpoint-{number}", number, str(adapter.resolve()))
            if is_trained(adapter) and self._probe(lora) == self._probe(None):
                raise UserError(
                    f"vLLM loaded {adapter}, but it changes nothing: its modules may be named differently "
                    "in vLLM; set this model's `engine` to transformers"
                )
        return self._loras[adapter]

    def _probe(self, lora: Any) -> list[dict[int, float]]:
        """The likeliest tokens' log-probabilities. The prompt is too short for the prefix cache to enter."""
        from vllm import SamplingParams

        sampling = SamplingParams(temperature=0, max_tokens=4, logprobs=20, ignore_eos=True, detokenize=False)
        (output,) = self._run([self._codec.renderer.ids(PROBE)[:8]], sampling, lora)
        return [{token: entry.logprob for token, entry in step.items()} for step in output.logprobs]


def is_trained(adapter: Path) -> bool:
    """A LoRA starts with B = 0, and until it has moved it rightly changes nothing."""
    with safe_open(adapter / ADAPTER_WEIGHTS, framework="pt") as weights:
        names = weights.keys()
        return any(weights.get_tensor(name).any() for name in names if "lora_B" in name)


def engine_options(config: Any, compute: Compute, lora_rank: int | None) -> dict[str, Any]:
    limit = getattr(config, "max_position_embeddings", None) or compute.vllm_context
    options: dict[str, Any] = {
        "max_model_len": min(limit, compute.vllm_context),
        "enable_prefix_caching": True,
        "generation_config": "vllm",
        "disable_log_stats": True,
    }
    if lora_rank is not None:
        options |= {"enable_lora": True, "max_lora_rank": vllm_rank(lora_rank)}
    if gpus := torch.cuda.device_count():
        split = tensor_parallel_size(config, gpus)
        return options | {"tensor_parallel_size": split, "gpu_memory_utilization": compute.vllm_memory}
    return options | {"enforce_eager": True, "kv_cache_memory_bytes": 2**29}


def tensor_parallel_size(config: Any, gpus: int) -> int:
    """The most GPUs over which every layer splits evenly. Fewer key-value heads than GPUs are replicated."""
    heads = config.num_attention_heads
    key_value_heads = getattr(config, "num_key_value_heads", None) or heads
    padded_vocabulary = config.vocab_size + -config.vocab_size % 64
    widths = (heads, getattr(config, "intermediate_size", None) or 0, padded_vocabulary)
    return max(
        count
        for count in range(1, gpus + 1)
        if all(width % count == 0 for width in widths)
        and max(key_value_heads, count) % min(key_value_heads, count) == 0
    )
