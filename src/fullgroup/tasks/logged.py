"""Rewards from a log, which knows only those of the candidates that were chosen."""

from collections import defaultdict
from collections.abc import Callable, Iterable, Sequence
from itertools import takewhile
from math import fsum
from statistics import fmean

from fullgroup.store.records import Row


def completed(rows: Sequence[Row], max_weight: float) -> list[Row]:
    return list(map(completer(rows, max_weight), rows))


def completer(rows: Iterable[Row], max_weight: float) -> Callable[[Row], Row]:
    """Gives a row an estimate in place of every reward, whose mean over the log's draws is the true one.

    It is the candidate's baseline, plus the logged reward's distance from that over its propensity. That
    ratio is clipped at `max_weight`, which trades some bias for less noise.
    """
    seen: dict[str, list[tuple[float, float]]] = defaultdict(list)
    for row in takewhile(lambda row: row.get("propensities"), rows):
        for text, reward, p in zip(row["candidates"], row["rewards"], row["propensities"], strict=True):
            if reward is not None:
                seen[text].append((reward, min(1 / p, max_weight)))
    if not seen:
        return lambda row: row
    rewards, weights = zip(*(pair for pairs in seen.values() for pair in pairs), strict=True)
    overall = fmean(rewards, weights)
    # One draw at the overall mean keeps a candidate that was logged once from looking certain.
    means = {
        text: (len(pairs) * fmean(*zip(*pairs, strict=True)) + overall) / (len(pairs) + 1)
        for text, pairs in seen.items()
    }

    def estimate(text: str, reward: float | None, p: float) -> float:
        baseline = means.get(text, overall)
        return baseline if reward is None else baseline + (reward - baseline) * min(1 / p, max_weight)

    return lambda row: (
        row | {"rewards": list(map(estimate, row["candidates"], row["rewards"], row["propensities"]))}
    )


class Values:
    """What choices on these prompts are worth: their mean reward, or a log's self-normalised estimate."""

    def __init__(self, rows: Iterable[Row]) -> None:
        self._rows = {row["question_id"]: row for row in rows}
        self._lowest = min(r for row in self._rows.values() for r in row["rewards"] if r is not None)

    def of(self, choices: Iterable[tuple[str, int | Sequence[float] | None]]) -> float:
        """Each prompt's id, with an entry, a probability for each entry, or None for a reply off the menu."""
        pairs = [self._weighted(self._rows[name], choice) for name, choice in choices]
        weight = fsum(weight for _, weight in pairs)
        return fsum(total for total, _ in pairs) / weight if weight else self._lowest

    def _weighted(self, row: Row, choice: int | Sequence[float] | None) -> tuple[float, float]:
        """The weighted sum of the rewards that are known, and that of their weights."""
        rewards, odds = row["rewards"], row.get("propensities")
        if choice is None:
            return self._lowest if odds else min(rewards), 1
        shares = [(choice, 1.0)] if isinstance(choice, int) else enumerate(choice)
        known = [(rewards[at], q / odds[at] if odds else q) for at, q in shares if rewards[at] is not None]
        return fsum(reward * weight for reward, weight in known), fsum(weight for _, weight in known)
