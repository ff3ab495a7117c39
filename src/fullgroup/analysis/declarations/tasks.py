"""The tables of users' own tasks, in the report's order."""

from collections.abc import Mapping, Sequence
from itertools import combinations

from fullgroup.analysis.declarations.table import TESTED, Needs, Pair, Table, numbered, pick, training_tables
from fullgroup.config.tasks import BASELINES, Task
from fullgroup.store.pack import Record


class TaskStudy:
    def __init__(self, tasks: Mapping[str, Task], records: Sequence[Record]) -> None:
        self.tasks, self.records = tasks, records
        self.arms = dict(sorted((name, arm) for task in tasks.values() for name, arm in task.arms.items()))
        self.trained = [name for name, arm in self.arms.items() if arm.learns]
        self.tested = pick(records, "rewards", split="test") + pick(records, "choices", split="test")


def _results(study: TaskStudy) -> Needs:
    kinds = dict.fromkeys(BASELINES, "baseline") | dict.fromkeys(study.arms, "arm") | {"oracle": "ceiling"}
    methods = [{"method": name, "kind": kinds[name], "place": place} for place, name in enumerate(kinds)]
    return Needs(study.tested, {"methods": methods})


def _tests(study: TaskStudy) -> Needs | None:
    sides = [(name, baseline) for name in study.arms for baseline in BASELINES]
    sides += [
        pair for name in sorted(study.tasks) for pair in combinations(sorted(study.tasks[name].arms), 2)
    ]
    pairs = [
        Pair(
            method=one, decoding=way, against=other, against_decoding=way if other in study.arms else "argmax"
        )
        for one, other in sides
        for way in sorted(study.arms[one].decoding)
    ]
    return Needs(study.tested, {"pairs": numbered(pairs)}) if pairs else None


TABLES: list[Table[TaskStudy]] = [
    Table(
        "task_results",
        "Results",
        "The reward of the candidate that each method picks, on test prompts.",
        "task method kind decoding mean_reward ci_low ci_high regret best_rate parse_rate seeds questions",
        _results,
        inference="means",
    ),
    Table(
        "task_tests",
        "Are the differences real?",
        "Differences in reward on the same prompts, corrected within each task.",
        f"task method against decoding {TESTED} seeds questions",
        _tests,
        inference="mean_differences",
        exists_if="there is an arm",
    ),
    *training_tables("task"),
]
