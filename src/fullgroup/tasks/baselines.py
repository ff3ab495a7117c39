"""The test choices of the methods that need no language model."""

from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from statistics import fmean

from fullgroup.randomness import derive_rng
from fullgroup.store.records import Row


class BestFixed:
    """One order of preference over candidates' texts, by how far each beat its menus' mean reward.

    With one menu for all prompts, that is the candidate with the best mean. A text that was never seen counts
    as average, and equals are told apart by how well their position in the menu did.
    """

    def __init__(self, rows: Iterable[Row]) -> None:
        gains: dict[str | int, list[float]] = defaultdict(list)
        for row in rows:
            mean = fmean(row["rewards"])
            for position, (text, reward) in enumerate(zip(row["candidates"], row["rewards"], strict=True)):
                gains[text].append(reward - mean)
                gains[position].append(reward - mean)
        self._gain = defaultdict(float, {key: fmean(values) for key, values in gains.items()})

    def choose(self, candidates: Sequence[str]) -> int:
        return max(
            range(len(candidates)), key=lambda index: (self._gain[candidates[index]], self._gain[index])
        )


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
