"""Generation with transformers, which runs any model on any device."""

from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from itertools import groupby
from pathlib import Path
from typing import Any

import torch
from transformers import GenerationConfig

from fullgroup.config.compute import Compute
from fullgroup.errors import UserError
from fullgroup.models.engines.base import Reply, Request
from fullgroup.models.engines.generation import generate_batch
from fullgroup.models.engines.recurring import Context, NextLogits
from fullgroup.models.engines.tokens import Codec, LocalBackend
from fullgroup.models.hub.adapters import AdapterSwitch
from fullgroup.models.hub.handle import ModelHandle
from fullgroup.models.hub.loading import load_model
from fullgroup.models.scoring.candidates import keep_small_updates

_ALWAYS_SHARED = 3
"""A recurring prompt's first tokens, which are all of a short reply."""
_AT_ONCE = 256


@dataclass
class _Draft:
    """A reply so far."""

    index: int
    request: Request
    prompt: list[int]
    generator: torch.Generator
    tokens: list[int] = field(default_factory=list)

    @property
    def context(self) -> Context:
        return (*self.prompt, *self.tokens)

    @property
    def room(self) -> int:
        return self.request.max_tokens - len(self.tokens)


class SeededNoise:
    """Makes greedy decoding sample: argmax(logits / T + Gumbel noise) is a draw from softmax(logits / T).

    Each request has a generator of its own, so its reply does not depend on the rest of the batch.
    """

    def __init__(self, requests: Sequence[Request], generators: Sequence[torch.Generator] = ()) -> None:
        """`generators` are for replies that have begun."""
        self._sampled = [
            (row, request.temperature, generators[row] if generators else _generator(request))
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


def _generator(request: Request) -> torch.Generator:
    return torch.Generator().manual_seed(request.seed)


def _noise(drafts: Sequence[_Draft]) -> SeededNoise:
    return SeededNoise([draft.request for draft in drafts], [draft.generator for draft in drafts])


class TransformersBackend(LocalBackend):
    def __init__(self, handle: ModelHandle, compute: Compute, lora_rank: int | None = None) -> None:
        self._codec = Codec(handle)
        self._batch, self._budget = compute.micro_batch, compute.token_budget
        self._next: tuple[Path | None, NextLogits] | None = None
        model = load_model(handle)
        # Drops the model's own defaults, such as top_k or a repetition penalty.
        model.generation_config = GenerationConfig(
            do_sample=False, eos_token_id=self._codec.stops, pad_token_id=self._codec.stops[0], use_cache=True
        )
        self._switch = AdapterSwitch(model)

    def stream(self, requests: Sequence[Request], adapter: Path | None) -> Iterator[tuple[int, Reply]]:
        requests = list(map(self._codec.fitted, requests))
        drafts = [_Draft(n, one, self._codec.prompt(one), _generator(one)) for n, one in enumerate(requests)]
        model = keep_small_updates(self._switch.load(adapter))
        recurring = [draft for draft in drafts if draft.request.recurs]
        if recurring and (self._next is None or self._next[0] != adapter):
            self._next = adapter, NextLogits(model, self._budget)
        for start in range(0, len(recurring), _AT_ONCE):
            self._share(recurring[start : start + _AT_ONCE])
        yield from (self._reply(draft) for draft in drafts if self._is_over(draft))
        # Like lengths need little padding, and the longest go first, so that too little memory shows at once.
        rest = sorted((d for d in drafts if not self._is_over(d)), key=lambda d: (d.room, -len(d.context)))
        for _, group in groupby(rest, key=lambda draft: draft.room):
            alike = list(group)
            for start in range(0, len(alike), self._batch):
                batch = alike[start : start + self._batch]
                for draft, tokens in zip(batch, self._generate(model, batch), strict=True):
                    draft.tokens = draft.tokens + tokens
                yield from map(self._reply, batch)

    def _is_over(self, draft: _Draft) -> bool:
        return not draft.room or bool(draft.tokens and draft.tokens[-1] in self._codec.stops)

    def _reply(self, draft: _Draft) -> tuple[int, Reply]:
        return draft.index, self._codec.reply(draft.prompt, draft.tokens)

    def _share(self, drafts: list[_Draft]) -> None:
        """Draws from cached logits, until a reply has ended or shares its context with no other."""
        assert self._next is not None
        known = self._next[1]
        while drafts:
            logits = _noise(drafts)(torch.empty(0), known.of([draft.context for draft in drafts]))
            for draft, token in zip(drafts, logits.argmax(dim=1).tolist(), strict=True):
                draft.tokens.append(token)
            counts = Counter(draft.context for draft in drafts)
            drafts = [
                draft
                for draft in drafts
                if not self._is_over(draft)
                and (
                    len(draft.tokens) < _ALWAYS_SHARED or counts[draft.context] > 1 or draft.context in known
                )
            ]

    def _generate(self, model: Any, drafts: list[_Draft]) -> list[list[int]]:
        prompts, pad = [draft.context for draft in drafts], self._codec.stops[0]
        return generate_batch(
            model, prompts, pad, max_new_tokens=drafts[0].room, logits_processor=[_noise(drafts)]
        )
