"""Whether a model computes a prefix tree exactly."""

import logging
import math
from typing import Any
from weakref import WeakKeyDictionary

import torch

from fullgroup.models.scoring.adapter_scope import AdapterScope, adapter_scope, methods
from fullgroup.models.scoring.logits import bare_model
from fullgroup.models.scoring.passes import packed_pass, plain_pass
from fullgroup.models.scoring.tree import Entry, in_tree_order

log = logging.getLogger(__name__)

_TOLERANCE = {torch.bfloat16: 0.03, torch.float16: 0.005}
_verdicts: WeakKeyDictionary[Any, dict[tuple[Any, ...], float]] = WeakKeyDictionary()


def longest_packable(model: Any) -> float:
    """The longest sequence that may go into a tree: 0 if the model fails the probe, or else its window."""
    bare = bare_model(model)
    known = _verdicts.setdefault(bare, {})
    setup = (bare.config._attn_implementation, bare.dtype, methods(model))
    if setup not in known:
        if flaw := _flaw(model):
            log.warning(
                "%s %s, so each candidate is scored on its own, which is slower", type(bare).__name__, flaw
            )
        # Autocast would reuse the weights that the probe cast, which have no gradient.
        torch.clear_autocast_cache()
        known[setup] = 0 if flaw else _window(bare.config.get_text_config())
    return known[setup]


def _window(config: Any) -> float:
    """The length up to which every token sees all before it, in the same way at any length."""
    layers = getattr(config, "layer_types", None)
    limits = [getattr(config, "attention_chunk_size", None)]
    if layers is None or any(layer != "full_attention" for layer in layers):
        limits.append(getattr(config, "sliding_window", None))
    rope = getattr(config, "rope_parameters", None) or {}
    if rope.get("rope_type") == "longrope":
        limits.append(rope.get("original_max_position_embeddings"))
    return min(filter(None, limits), default=math.inf)


@torch.no_grad()
def _flaw(model: Any) -> str | None:
    if adapter_scope(model) > AdapterScope.TOKEN:
        return f"has an adapter ({', '.join(methods(model))}) that may depend on the whole sequence"
    config = bare_model(model).config.get_text_config()
    if "local" in getattr(config, "attention_layers", ()):
        return "counts its attention window in nodes, not positions"
    size = model.get_input_embeddings().weight.shape[0]
    a, b, c, d, e, f, g = (size * share // 9 for share in range(1, 8))
    last = Entry((a,), (b, g, f, c)[: int(min(4, _window(config)))])
    try:
        # `last` follows a sibling branch in the pack: it must not notice which, and must match a plain pass.
        siblings = [Entry((a,), (b, *branch)) for branch in ((c, d, e, f, a), (d, f, b, c, e))]
        first, second = (packed_pass(model, in_tree_order([other, last]))[-1].item() for other in siblings)
    except torch.OutOfMemoryError:
        raise
    except Exception as error:
        return f"refuses a tree mask ({type(error).__name__}: {error})"
    plain, tolerance = plain_score(model, last)
    if abs(first - second) > tolerance / 10:
        return "lets the branches of a tree see each other"
    if abs(first - plain) > tolerance:
        return f"scores a probe {first:.5f} in a tree and {plain:.5f} on its own"
    return None


def plain_score(model: Any, entry: Entry) -> tuple[float, float]:
    """And how far rounding may move it. Under autocast, that is more than the weights' own type says."""
    types = {bare_model(model).dtype}
    head = model.get_output_embeddings() or model.get_input_embeddings()
    with head.register_forward_hook(lambda _, __, output: types.add(output.dtype)):
        score = plain_pass(model, [entry])
    if score.is_cuda:
        types.add(torch.float16)  # TF32 has its precision
    return score.item(), max(_TOLERANCE.get(dtype, 1e-5) for dtype in types) * max(1.0, abs(score.item()))
