"""The test choices of the methods that need no selector. Whatever is picked is picked on train and dev."""

from collections import defaultdict
from collections.abc import Sequence

import numpy as np

from fullgroup.config.selection import method_name
from fullgroup.pipeline.planned import PlannedJob
from fullgroup.randomness import derive_rng
from fullgroup.selection.outcome_table import correct_by_question, question_key
from fullgroup.selection.questions import Question
from fullgroup.selection.rewards import reward_table, subset_costs
from fullgroup.selection.selector_prompts import SelectorPrompt
from fullgroup.selection.settings import SubsetBaselines, SubsetTfidf


def best_subset(correct: Sequence[np.ndarray], costs: Sequence[float] | None = None) -> int:
    """The subset that is right most often; among equals, the cheapest."""
    right = np.sum(correct, axis=0)
    prices = subset_costs(len(right), costs)
    return max(range(len(right)), key=lambda subset: (right[subset], -prices[subset]))


def choose_baselines(job: PlannedJob) -> None:
    settings = job.settings_as(SubsetBaselines)
    library, subsets = settings.library, 2**settings.tools
    outcomes = job.read("outcomes")
    correct = correct_by_question(outcomes)
    by_family = defaultdict(list)
    for key, family in {question_key(row): row["family"] for row in outcomes}.items():
        by_family[family].append(correct[key])
    fixed = best_subset(list(correct.values()), settings.costs)
    per_family = {family: best_subset(rows, settings.costs) for family, rows in by_family.items()}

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
            {"arm": method_name(name, library), "seed": seed, "step": 0}
            | {"decoding": "argmax", "library": library, "subset": subset}
            | {column: question[column] for column in ("suite", "split", "question_id")}
            for name, seed, subset in picks
        ]
    job.write("choices", choices)


def fit_tfidf(job: PlannedJob) -> None:
    """It reads what a selector reads, learns the `parsimony` reward, and is tuned as a selector is."""
    from fullgroup.tasks.tfidf import tfidf_choices

    settings, correct = job.settings_as(SubsetTfidf), correct_by_question(job.read("outcomes"))
    tools = len(next(iter(correct.values()))).bit_length() - 1
    prompt = SelectorPrompt(tools, None, tagged=False, bases=settings.bases)
    rows = [prompt.row(Question(**question)) for question in job.read("questions")]
    train, dev, test = ([row for row in rows if row["split"] == split] for split in ("train", "dev", "test"))
    for row in train:
        row["rewards"] = reward_table(correct[question_key(row)], **dict(settings.reward))

    def dev_score(picks: list[int]) -> tuple[float, int]:
        right = sum(correct[question_key(row)][pick] for row, pick in zip(dev, picks, strict=True))
        return right, -sum(map(int.bit_count, picks))

    who = {"arm": method_name("tfidf", settings.library), "library": settings.library}
    job.write("choices", [row | who for row in tfidf_choices(train, dev, test, dev_score)])
