"""Rewards from a log, which knows only those of the candidates that were chosen."""

from collections import defaultdict
from collections.abc import Iterable, Sequence
from statistics import fmean

from fullgroup.store.records import Row


def completed(rows: Sequence[Row], max_weight: float) -> list[Row]:
    """Rows with an estimate in place of every reward, whose mean over the log's draws is the true one.

    It is the candidate's baseline, plus the logged reward's distance from that over its propensity. That
    ratio is clipped at `max_weight`, which trades some bias for less noise.
    """
    if not rows or not rows[0].get("propensities"):
        return list(rows)
    seen: dict[str, list[tuple[float, float]]] = defaultdict(list)
    for row in rows:
        for text, reward, p in zip(row["candidates"], row["rewards"], row["propensities"], strict=True):
            if reward is not None:
                seen[text].append((reward, min(1 / p, max_weight)))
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

    return [
        {**row, "rewards": list(map(estimate, row["candidates"], row["rewards"], row["propensities"]))}
        for row in rows
    ]


class Values:
    """What choices on these prompts are worth: their mean reward, or a log's self-normalised estimate."""

    def __init__(self, rows: Iterable[Row]) -> None:
        self._rows = {row["question_id"]: row for row in rows}
        self._lowest = min(r for row in self._rows.values() for r in row["rewards"] if r is not None)

    def of(self, choices: Iterable[tuple[str, int | Sequence[float] | None]]) -> float:
        """Each prompt's id, with an entry, a probability for each entry, or None for a reply off the menu."""
        pairs = [pair for name, choice in choices for pair in self._weighted(self._rows[name], choice)]
        return fmean(*zip(*pairs, strict=True)) if any(weight for _, weight in pairs) else self._lowest

    def _weighted(self, row: Row, choice: int | Sequence[float] | None) -> list[tuple[float, float]]:
        rewards, odds = row["rewards"], row.get("propensities")
        if choice is None:
            return [(self._lowest if odds else min(rewards), 1)]
        shares = [(choice, 1.0)] if isinstance(choice, int) else enumerate(choice)
        return [(rewards[at], q / odds[at] if odds else q) for at, q in shares if rewards[at] is not None]
