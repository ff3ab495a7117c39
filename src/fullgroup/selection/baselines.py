"""The test choices of the methods that need no selector. Whatever is picked is picked on train and dev."""

from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence

import numpy as np

from fullgroup.config.selection import method_name
from fullgroup.randomness import derive_rng
from fullgroup.selection.baseline_settings import SubsetBaselines
from fullgroup.selection.outcome_table import correct_by_question, question_key
from fullgroup.selection.rewards import subset_costs
from fullgroup.store.records import Row
from fullgroup.subsets import SubsetMenu
from fullgroup.tasks.baselines import baseline_choice


def best_subset(correct: Sequence[np.ndarray], menu: SubsetMenu, costs: Sequence[float] | None = None) -> int:
    """The subset that is right most often; among equals, the cheapest."""
    right = np.sum(correct, axis=0)
    prices = subset_costs(menu.subsets, menu.tools, costs)
    return menu.subsets[max(range(len(right)), key=lambda entry: (right[entry], -prices[entry]))]


def baseline_choices(
    test: Iterable[Row], outcomes: Sequence[Row], settings: SubsetBaselines
) -> Iterator[Row]:
    """Rows of `choices` for the `test` questions. `outcomes` are those of train and dev."""
    library, menu = settings.library, SubsetMenu(settings.tools, settings.most_tools)
    correct = correct_by_question(outcomes)
    by_family = defaultdict(list)
    for key, family in {question_key(row): row["family"] for row in outcomes}.items():
        by_family[family].append(correct[key])
    fixed = best_subset(list(correct.values()), menu, settings.costs)
    per_family = {family: best_subset(rows, menu, settings.costs) for family, rows in by_family.items()}
    for question in test:
        picks = [("no_tools", 0, 0), ("all_tools", 0, menu.whole), ("best_fixed", 0, fixed)]
        picks.append(("best_per_family", 0, per_family.get(question["family"], fixed)))
        for seed in settings.seeds:
            rng = derive_rng("random", seed, *question_key(question))
            picks.append(("random", seed, menu.subsets[rng.integers(menu.size)]))
        for name, seed, subset in picks:
            yield baseline_choice(question, method_name(name, library), subset, seed) | {"library": library}
