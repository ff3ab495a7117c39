"""The test choices of the methods that need no language model."""

from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator, Sequence
from itertools import groupby, islice
from math import fsum
from operator import itemgetter
from statistics import fmean

import numpy as np

from fullgroup.randomness import derive_rng
from fullgroup.store.records import Row

_ROWS_AT_ONCE = 1024


class BestFixed:
    """One order of preference over candidates' texts, by how far each beat its menus' mean reward.

    With one menu for all prompts, that is the candidate with the best mean. A text that was never seen counts
    as average, and equals are told apart by how well their position in the menu did.
    """

    def __init__(self, rows: Iterable[Row]) -> None:
        sums: dict[str | int, list[float]] = defaultdict(list)
        counts: Counter[str | int] = Counter()
        for texts, menus in _by_menu(rows):
            gains = np.array(menus) - [[fmean(rewards)] for rewards in menus]
            for position, (text, own) in enumerate(zip(texts, gains.T, strict=True)):
                terms = _exact_sum(own.tolist())
                for key in (text, position):
                    sums[key] = _exact_sum(sums[key] + terms)
                    counts[key] += len(menus)
        self._gain = defaultdict(float, {key: fsum(terms) / counts[key] for key, terms in sums.items()})

    def choose(self, candidates: Sequence[str]) -> int:
        gains = [self._gain[text] for text in candidates]
        best = max(gains)
        return max((index for index, gain in enumerate(gains) if gain == best), key=self._gain.__getitem__)


def _by_menu(rows: Iterable[Row]) -> Iterator[tuple[list[str], list[list[float]]]]:
    """The candidates and the rewards of runs of rows that have one menu."""
    for texts, run in groupby(rows, itemgetter("candidates")):
        while menus := [row["rewards"] for row in islice(run, _ROWS_AT_ONCE)]:
            yield texts, menus


def _exact_sum(values: list[float]) -> list[float]:
    """A few numbers with exactly the same sum, so that equal candidates tie in any order of the rows."""
    terms: list[float] = []
    while rest := fsum(values + [-term for term in terms]):
        terms.append(rest)
    return terms


def baseline_choices(known: Iterable[Row], test: Iterable[Row], seeds: Sequence[int]) -> Iterator[Row]:
    """`best_fixed`, as picked on the `known` menus, and `random` with each seed."""
    fixed = BestFixed(known)
    for row in test:
        yield baseline_choice(row, "best_fixed", fixed.choose(row["candidates"]))
        for seed in seeds:
            rng = derive_rng("random", seed, row["suite"], row["question_id"])
            yield baseline_choice(row, "random", int(rng.integers(len(row["candidates"]))), seed)


def baseline_choice(menu: Row, method: str, entry: int, seed: int = 0) -> Row:
    """A row of `choices`."""
    key = {column: menu[column] for column in ("suite", "split", "question_id")}
    return key | {"arm": method, "seed": seed, "step": 0, "decoding": "argmax", "subset": entry}
