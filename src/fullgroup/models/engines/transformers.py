"""Generation with transformers, which runs any model on any device."""

from collections.abc import Iterator, Sequence
from itertools import groupby
from pathlib import Path

import torch
from transformers import GenerationConfig

from fullgroup.config.compute import Compute
from fullgroup.errors import UserError
from fullgroup.models.adapters import AdapterSwitch
from fullgroup.models.engines.base import Reply, Request
from fullgroup.models.engines.tokens import Codec, LocalBackend
from fullgroup.models.handle import ModelHandle
from fullgroup.models.loading import load_model
from fullgroup.models.reach import keep_small_updates


class SeededNoise:
    """Makes greedy decoding sample: argmax(logits / T + Gumbel noise) is a draw from softmax(logits / T).

    Each request has a generator of its own, so its reply does not depend on the rest of the batch.
    """

    def __init__(self, requests: Sequence[Request]) -> None:
        self._sampled = [
            (row, request.temperature, torch.Generator().manual_seed(request.seed))
            for row, request in enumerate(requests)
            if request.temperature > 0
        ]

    def __call__(self, _: torch.Tensor, logits: torch.Tensor) -> torch.Tensor:
        if logits.isnan().any():
            raise UserError("the model's output is not a number; if its dtype is float16, try another")
        for row, temperature, generator in self._sampled:
            uniform = torch.rand(logits.shape[-1], generator=generator, dtype=torch.float64)
            logits[row] = logits[row] / temperature - (-uniform.log()).log().to(logits)
        return logits


class TransformersBackend(LocalBackend):
    def __init__(self, handle: ModelHandle, compute: Compute, lora_rank: int | None = None) -> None:
        self._codec = Codec(handle)
        self._batch = compute.micro_batch
        model = load_model(handle)
        # Drops the model's own defaults, such as top_k or a repetition penalty.
        model.generation_config = GenerationConfig(
            do_sample=False, eos_token_id=self._codec.stops, pad_token_id=self._codec.stops[0], use_cache=True
        )
        self._switch = AdapterSwitch(model)

    def stream(self, requests: Sequence[Request], adapter: Path | None) -> Iterator[tuple[int, Reply]]:
        prompts = [self._codec.prompt(request) for request in requests]
        # Like lengths need little padding, and the longest go first, so that too little memory shows at once.
        order = sorted(range(len(requests)), key=lambda i: (requests[i].max_tokens, -len(prompts[i])))
        for _, group in groupby(order, key=lambda i: requests[i].max_tokens):
            indices = list(group)
            for start in range(0, len(indices), self._batch):
                batch = indices[start : start + self._batch]
                generated = self._generate([prompts[i] for i in batch], [requests[i] for i in batch], adapter)
                for index, tokens in zip(batch, generated, strict=True):
                    yield index, self._codec.reply(prompts[index], tokens)

    def _generate(
        self, prompts: list[list[int]], requests: list[Request], adapter: Path | None
    ) -> list[list[int]]:
        model = keep_small_updates(self._switch.load(adapter))
        width = max(map(len, prompts))
        ids = [self._codec.stops[:1] * (width - len(prompt)) + prompt for prompt in prompts]
        mask = [[0] * (width - len(prompt)) + [1] * len(prompt) for prompt in prompts]
        output = model.generate(
            input_ids=torch.tensor(ids, device=model.device),
            attention_mask=torch.tensor(mask, device=model.device),
            max_new_tokens=requests[0].max_tokens,
            logits_processor=[SeededNoise(requests)],
        )
        return output[:, width:].tolist()
