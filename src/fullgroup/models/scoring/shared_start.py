"""A key-value cache for the prefix that all prompts share, so that it is computed once for all passes."""

import logging
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from typing import Any

import torch
from torch import Tensor
from torch.nn.functional import pad
from transformers import DynamicCache

from fullgroup.models.scoring.logits import bare_model, output_layer
from fullgroup.models.scoring.masks import AttentionPattern, LazyMask
from fullgroup.models.scoring.passes import packed_pass
from fullgroup.models.scoring.probe import longest_packable, plain_score
from fullgroup.models.scoring.recompute import scoring_mode
from fullgroup.models.scoring.tree import Entry, Tokens, shared_length

log = logging.getLogger(__name__)


class SharedStart:
    """Keeps the keys and values of the last start. For scoring without gradients, on fixed weights."""

    def __init__(self, model: Any) -> None:
        self._model = model
        self._tokens: Tokens = []
        self._last: list[int] = []
        """A prompt that comes alone shares its start with the one before."""
        self._layers: list[tuple[Tensor, Tensor]] = []
        self._works: bool | None = None

    @contextmanager
    def of(self, prompts: Sequence[list[int]], longest: int) -> Iterator[int]:
        """Gives the number of tokens to leave off each prompt. `longest` counts a prompt and its reply."""
        compared, self._last = [*prompts, self._last][: max(len(prompts), 2)], prompts[-1]
        length = min(shared_length(min(compared), max(compared)), min(map(len, prompts)) - 1)
        start = prompts[0][:length]
        if not start or longest > longest_packable(self._model) or not self._is_exact():
            yield 0
            return
        with self._after(start):
            yield len(start)

    @contextmanager
    def _after(self, start: Tokens) -> Iterator[None]:
        if shared_length(start, self._tokens) < len(start):
            cache, ids = DynamicCache(), torch.tensor([start], device=self._model.device)
            with (
                scoring_mode(self._model),
                self._model.get_output_embeddings().register_forward_pre_hook(
                    lambda _, given: given[0][:, :1]
                ),
            ):
                self._model(input_ids=ids, past_key_values=cache, use_cache=True)
            self._tokens, self._layers = start, [(layer.keys, layer.values) for layer in cache.layers]

        def continued(_: Any, given: Any, inputs: dict[str, Any]) -> Any:
            if "position_ids" not in inputs:  # no tree: one token, for the sake of the output layer
                return None
            cache = DynamicCache()
            for index, (keys, values) in enumerate(self._layers):
                cache.update(keys[:, :, : len(start)], values[:, :, : len(start)], index)
            return given, inputs | {
                "position_ids": inputs["position_ids"] + len(start),
                "attention_mask": _widened(inputs["attention_mask"], len(start)),
                "past_key_values": cache,
                "use_cache": True,
            }

        with self._model.register_forward_pre_hook(continued, with_kwargs=True):
            yield

    def _is_exact(self) -> bool:
        if self._works is None:
            output_layer(self._model)  # its own probe must not run after a start
            size = self._model.get_input_embeddings().weight.shape[0]
            a, b, c, d = (size * share // 5 for share in range(1, 5))
            expected, tolerance = plain_score(self._model, Entry((a, b, c), (d, a)))
            try:
                with self._after([a, b]):
                    found = packed_pass(self._model, [Entry((c,), (d, a))]).item()
                self._works = abs(found - expected) <= tolerance
            except torch.OutOfMemoryError:
                raise
            except Exception:
                self._works = False
            self._tokens = []
            if not self._works:
                name = type(bare_model(self._model)).__name__
                log.info("%s cannot go on from cached keys, so each pass computes the prompts' start", name)
        return self._works


def _widened(mask: Tensor, keys: int) -> Tensor:
    """Every query also sees this many keys before the others."""
    if not isinstance(mask, LazyMask):
        return pad(mask, (keys, 0))
    pattern, queries = mask.pattern, mask.pattern.shape[2]
    rows = lambda start, stop: pad(pattern.rows(start, stop), (keys, 0), value=True)  # noqa: E731
    return LazyMask(
        AttentionPattern((1, 1, queries, keys + queries), rows, pattern.block), mask.dtype, mask.device
    )
