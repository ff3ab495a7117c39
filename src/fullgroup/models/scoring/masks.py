"""Attention without an n×n mask: in blocks for a long pass, and on the visible keys alone in a tree."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from functools import cached_property, partial
from typing import Any

import torch
from torch import Tensor
from torch.nn.functional import pad
from torch.nn.functional import scaled_dot_product_attention as sdpa
from torch.utils._pytree import tree_map_only
from torch.utils.checkpoint import checkpoint
from transformers.masking_utils import ALL_MASK_ATTENTION_FUNCTIONS

_NEIGHBOURS = 64


@dataclass(frozen=True)
class AttentionPattern:
    """Which keys each query sees."""

    shape: tuple[int, int, int, int]
    rows: Callable[[int, int], Tensor]
    """The boolean mask of the queries from a start to a stop."""
    block: int
    """The queries that attend at a time. With 0, each run of neighbours attends to its own keys."""
    chain: int = 0
    """This many first queries see all the keys up to their own, which needs no mask."""

    def dense(self, dtype: torch.dtype) -> Tensor:
        sees = self.rows(0, self.shape[2])
        if dtype == torch.bool:
            return sees
        return torch.full_like(sees, torch.finfo(dtype).min, dtype=dtype).masked_fill_(sees, 0)

    @cached_property
    def _runs(self) -> tuple[Tensor, Tensor]:
        """For each run of neighbours in one sequence: the keys that any of them sees, and their mask."""
        sees = self.rows(0, self.shape[2])[0, 0]
        sees = torch.cat([sees, sees[-1:].expand(-len(sees) % _NEIGHBOURS, -1)]).unflatten(
            0, (-1, _NEIGHBOURS)
        )
        seen = sees.any(1)
        keys = (~seen).argsort(dim=1, stable=True)[:, : int(seen.sum(1).max())]
        return keys, sees.take_along_dim(keys[:, None], 2)[:, None]

    @property
    def is_sparse(self) -> bool:
        """Gathering each run's keys saves more than it costs."""
        return self.shape[3] > 3 * _NEIGHBOURS and 3 * self._runs[0].shape[1] < self.shape[3]

    def _attend_in_runs(self, query: Tensor, key: Tensor, value: Tensor, options: dict[str, Any]) -> Tensor:
        (keys, mask), length = self._runs, query.shape[2]
        runs = lambda tokens: tokens.unflatten(0, (len(keys), -1)).transpose(1, 2)  # noqa: E731
        query, key, value = (tensor[0].transpose(0, 1) for tensor in (query, key, value))
        # A CPU's kernel for such small products is slower in half precision.
        precise = torch.promote_types(value.dtype, torch.float32)
        seen = (runs(tensor.to(precise).index_select(0, keys.flatten())) for tensor in (key, value))
        asking = runs(pad(query.to(precise), (0, 0, 0, 0, 0, -length % _NEIGHBOURS)))
        with torch.autocast("cpu", enabled=False):
            found = sdpa(asking, *seen, mask, **options).to(value.dtype)  # type: ignore[call-arg]
        return found.transpose(1, 2).flatten(0, 1)[None, :length].transpose(1, 2)

    def attend(self, query: Tensor, key: Tensor, value: Tensor, options: dict[str, Any]) -> Tensor:
        if not self.block:
            return self._attend_in_runs(query, key, value, options)
        parts = []
        if self.chain:
            queries, keys, values = (tensor[:, :, : self.chain] for tensor in (query, key, value))
            causal: dict[str, Any] = options | {"is_causal": True}
            parts.append(sdpa(queries, keys, values, **causal))

        def block(start: int, stop: int, query: Tensor, key: Tensor, value: Tensor) -> Tensor:
            sees = self.rows(start, stop).to(query.device)
            low, high = sees.flatten(0, 2).any(0).nonzero()[[0, -1], 0].tolist()
            seen = slice(low, high + 1)
            return sdpa(query, key[:, :, seen], value[:, :, seen], sees[..., seen], **options)

        # Autograd would keep every block's mask, so it makes each one again.
        run = partial(checkpoint, block, use_reentrant=False) if torch.is_grad_enabled() else block
        for start in range(self.chain, self.shape[2], self.block):
            stop = min(start + self.block, self.shape[2])
            parts.append(run(start, stop, query[:, :, start:stop], key, value))
        return torch.cat(parts, 2) if len(parts) > 1 else parts[0]


class LazyMask(Tensor):
    """Has no elements. PyTorch's attention uses its `pattern`, and any other use gets the dense mask.

    As an argument of each layer it is still there when the layer is recomputed, as a patch would not be.
    """

    pattern: AttentionPattern

    @staticmethod
    def __new__(cls: Any, pattern: AttentionPattern, dtype: torch.dtype, device: torch.device) -> "LazyMask":
        mask = Tensor._make_wrapper_subclass(cls, pattern.shape, dtype=dtype, device=device)
        mask.pattern = pattern
        return mask

    @classmethod
    def __torch_function__(cls, func: Any, types: Any, args: Any = (), kwargs: Any = None) -> Any:
        options = dict(kwargs or {})
        if func is sdpa and len(args) == 3:
            return options.pop("attn_mask").pattern.attend(*args, options)
        if func is Tensor.to and isinstance(mask := args[0], cls):
            moved = torch.empty(0, dtype=mask.dtype, device=mask.device).to(*args[1:], **options)
            if moved.dtype == mask.dtype:
                return cls(mask.pattern, moved.dtype, moved.device)
        with torch._C.DisableTorchFunctionSubclass():
            return func(*args, **options)

    @classmethod
    def __torch_dispatch__(cls, func: Any, types: Any, args: Any = (), kwargs: Any = None) -> Any:  # type: ignore[override]
        if func is torch.ops.aten.detach.default:
            return cls(args[0].pattern, args[0].dtype, args[0].device)
        dense = lambda mask: mask.pattern.dense(mask.dtype).to(mask.device)  # noqa: E731
        args, kwargs = tree_map_only(cls, dense, (args, kwargs or {}))
        return func(*args, **kwargs)


def tree_pattern(ends: Tensor, chain: int, block: int) -> AttentionPattern:
    """A node sees itself and its ancestors: the nodes before it whose descendants end after it."""

    def rows(start: int, stop: int) -> Tensor:
        nodes = torch.arange(len(ends), device=ends.device)
        queries = nodes[start:stop, None]
        return (nodes <= queries).logical_and_(queries < ends)[None, None]

    return AttentionPattern((1, 1, len(ends), len(ends)), rows, block, chain)


@contextmanager
def lazy_masks(block: int) -> Iterator[None]:
    """The masks that transformers makes itself, for a window or a prefix, are lazy too."""
    make = ALL_MASK_ATTENTION_FUNCTIONS["sdpa"]

    def lazily(*, q_length: int, q_offset: int = 0, **rest: Any) -> Tensor | None:
        causal = rest.get("allow_is_causal_skip", True) and q_length == rest["kv_length"]
        if q_length <= block or (causal and q_length < (rest.get("local_size") or q_length + 1)):
            return make(q_length=q_length, q_offset=q_offset, **rest)
        rest |= {"allow_is_causal_skip": False, "allow_is_bidirectional_skip": False}
        pattern = AttentionPattern(
            (rest["batch_size"], 1, q_length, rest["kv_length"]),
            lambda start, stop: make(q_length=stop - start, q_offset=q_offset + start, **rest),
            block,
        )
        return LazyMask(pattern, torch.bool, rest["device"])

    ALL_MASK_ATTENTION_FUNCTIONS["sdpa"] = lazily
    try:
        yield
    finally:
        del ALL_MASK_ATTENTION_FUNCTIONS["sdpa"]
