"""A policy with a logit for each tool: q(subset) is the softmax of the subsets' summed logits.

With no limit on a subset's size, each tool is drawn by itself. The last axis of `logits` is the tools.
"""

import numpy as np


def as_subsets(chosen: np.ndarray) -> np.ndarray:
    """From a flag for each tool to a bit."""
    return chosen @ (1 << np.arange(chosen.shape[-1], dtype=np.int64))


def likeliest(logits: np.ndarray, most: int) -> np.ndarray:
    """The `most` tools with the largest logits, as far as those are above 0."""
    ranks = np.argsort(-logits, kind="stable").argsort()
    return (logits > 0) & (ranks < most)


def leading(logits: np.ndarray, most: int, count: int = 32) -> list[list[int]]:
    """One question's likeliest subsets, by a beam search. The first is `likeliest`."""
    beam: list[tuple[float, list[int]]] = [(0.0, [])]
    for tool in np.argsort(-logits, kind="stable").tolist():
        beam += [(total + float(logits[tool]), [*own, tool]) for total, own in beam if len(own) < most]
        beam = sorted(beam, key=lambda one: -one[0])[:count]
    return [sorted(own) for _, own in beam]


def _log_totals(logits: np.ndarray, most: int) -> np.ndarray:
    """[tool, ..., room]: the log-sum-exp over subsets of at most `room` tools from that one on."""
    totals = np.zeros((logits.shape[-1] + 1, *logits.shape[:-1], most + 1))
    for tool in reversed(range(logits.shape[-1])):
        rest = totals[tool + 1]
        totals[tool, ..., 1:] = np.logaddexp(rest[..., 1:], logits[..., tool, None] + rest[..., :-1])
    return totals


def draw(logits: np.ndarray, most: int, count: int, rng: np.random.Generator) -> np.ndarray:
    """From [questions, tools] to [questions, count, tools] of flags."""
    totals, (questions, tools) = _log_totals(logits, most), logits.shape
    drawn, room = np.zeros((questions, count, tools), bool), np.full((questions, count), most)
    for tool in range(tools):
        without = np.take_along_axis(totals[tool + 1] - totals[tool], room, -1)
        drawn[..., tool] = rng.random(room.shape) >= np.exp(without)
        room -= drawn[..., tool]
    return drawn
