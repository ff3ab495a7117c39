"""The test choices of the methods that need no language model."""

from collections import defaultdict
from collections.abc import Iterable, Mapping, Sequence
from statistics import fmean
from typing import Any

from fullgroup.pipeline.planned import PlannedJob
from fullgroup.randomness import derive_rng
from fullgroup.tasks.logged import Values, completed
from fullgroup.tasks.menus import read_menus
from fullgroup.tasks.settings import TaskBaselines


class BestFixed:
    """One order of preference over candidates' texts, by how far each beat its menus' mean reward.

    With one menu for all prompts, that is the candidate with the best mean. A text that was never seen counts
    as average, and equals are told apart by how well their position in the menu did.
    """

    def __init__(self, rows: Iterable[Mapping[str, Any]]) -> None:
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


def choose_baselines(job: PlannedJob) -> None:
    settings, choices = job.settings_as(TaskBaselines), []
    fixed = BestFixed(completed(read_menus(job, "train", "dev"), settings.max_weight))
    for row in read_menus(job, "test"):
        picks = [("best_fixed", 0, fixed.choose(row["candidates"]))]
        for seed in settings.seeds:
            rng = derive_rng("random", seed, row["suite"], row["question_id"])
            picks.append(("random", seed, int(rng.integers(len(row["candidates"])))))
        choices += [
            {"arm": name, "seed": seed, "step": 0, "decoding": "argmax", "subset": index}
            | {column: row[column] for column in ("suite", "split", "question_id")}
            for name, seed, index in picks
        ]
    job.write("choices", choices)


def fit_tfidf(job: PlannedJob) -> None:
    from fullgroup.tasks.tfidf import tfidf_choices

    train, dev, test = (read_menus(job, split) for split in ("train", "dev", "test"))
    values, names = Values(dev), [row["question_id"] for row in dev]
    choices = tfidf_choices(train, dev, test, lambda picks: values.of(zip(names, picks, strict=True)))
    job.write("choices", [row | {"arm": "tfidf"} for row in choices])
