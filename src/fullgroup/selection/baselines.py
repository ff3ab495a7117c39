"""The test choices of the methods that need no selector. Whatever is picked is picked on train and dev."""

from collections import defaultdict
from collections.abc import Sequence

import numpy as np

from fullgroup.config.selection import MAIN
from fullgroup.randomness import derive_rng
from fullgroup.selection.outcome_table import correct_by_question, question_key
from fullgroup.selection.settings import SubsetBaselines
from fullgroup.store.job import Job


def best_subset(correct: Sequence[np.ndarray]) -> int:
    """The subset that is right most often; among equals, the smallest."""
    right = np.sum(correct, axis=0)
    return max(range(len(right)), key=lambda subset: (right[subset], -subset.bit_count()))


def choose_baselines(job: Job) -> None:
    settings = job.settings_as(SubsetBaselines)
    library, subsets = settings.library, 2**settings.tools
    outcomes = job.read("outcomes")
    correct = correct_by_question(outcomes)
    by_family = defaultdict(list)
    for key, family in {question_key(row): row["family"] for row in outcomes}.items():
        by_family[family].append(correct[key])
    fixed = best_subset(list(correct.values()))
    per_family = {family: best_subset(rows) for family, rows in by_family.items()}

    choices = []
    for question in job.read("questions"):
        if question["split"] != "test":
            continue
        picks = [("no_tools", 0, 0), ("all_tools", 0, subsets - 1), ("best_fixed", 0, fixed)]
        picks.append(("best_per_family", 0, per_family.get(question["family"], fixed)))
        for seed in settings.seeds:
            picks.append(
                ("random", seed, int(derive_rng("random", seed, *question_key(question)).integers(subsets)))
            )
        choices += [
            {"arm": name if library == MAIN else f"{name}@{library}", "seed": seed, "step": 0}
            | {"decoding": "argmax", "library": library, "subset": subset}
            | {column: question[column] for column in ("suite", "split", "question_id")}
            for name, seed, subset in picks
        ]
    job.write("choices", choices)
