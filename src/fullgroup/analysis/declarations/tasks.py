"""The tables of users' own tasks, in the report's order."""

from collections import Counter
from collections.abc import Mapping, Sequence
from itertools import combinations

from fullgroup.analysis.columns import Column
from fullgroup.analysis.declarations.table import (
    TESTED,
    ContextRows,
    Needs,
    Pair,
    Table,
    decision_table,
    has_one_budget,
    numbered,
    pick,
    training_tables,
)
from fullgroup.config.tasks import BASELINES, Task
from fullgroup.config.training import MenuTraining
from fullgroup.store.pack import Record


class TaskStudy:
    def __init__(self, tasks: Mapping[str, Task], records: Sequence[Record]) -> None:
        self.tasks, self.records = tasks, records
        self.arms = dict(sorted((name, arm) for task in tasks.values() for name, arm in task.arms.items()))
        self.trained = [name for name, arm in self.arms.items() if arm.learns]
        self.tested = pick(records, "rewards", split="test") + pick(records, "choices", split="test")
        self.baselines = [*BASELINES, *["tfidf"] * any(record.tags.get("tfidf") for record in records)]


def _methods(study: TaskStudy) -> ContextRows:
    kinds = (
        dict.fromkeys(study.baselines, "baseline") | dict.fromkeys(study.arms, "arm") | {"oracle": "ceiling"}
    )
    return [{"method": name, "kind": kinds[name], "place": place} for place, name in enumerate(kinds)]


def _arm_tasks(study: TaskStudy) -> ContextRows:
    return [
        {"arm": arm, "task": name} for name in sorted(study.tasks) for arm in sorted(study.tasks[name].arms)
    ]


def _costs(study: TaskStudy) -> Needs | None:
    priced = sorted(
        (task.curve or name, task.weight, name) for name, task in study.tasks.items() if task.has_costs
    )
    firsts = {curve: name for curve, _, name in reversed(priced)}
    curves = [
        {"suite": name, "curve": curve, "cost_weight": weight, "is_first": firsts[curve] == name}
        | {"ending": name.removeprefix(curve)}
        for curve, weight, name in priced
    ]
    records = [record for record in study.tested if study.tasks[record.tags["task"]].has_costs]
    return Needs(records, {"methods": _methods(study), "curves": curves})


def _pair(study: TaskStudy, one: str, other: str, way: str) -> Pair:
    """A baseline has no generated choices."""
    theirs = way if other in study.arms else "argmax"
    return Pair(method=one, decoding=way, against=other, against_decoding=theirs)


def _tests(study: TaskStudy) -> Needs | None:
    sides = [(name, baseline) for name in study.arms for baseline in study.baselines if baseline != name]
    sides += [
        pair for name in sorted(study.tasks) for pair in combinations(sorted(study.tasks[name].arms), 2)
    ]
    pairs = [
        _pair(study, one, other, way) for one, other in sides for way in sorted(study.arms[one].decoding)
    ]
    return Needs(study.tested, {"pairs": numbered(pairs)}) if pairs else None


def _comparisons(study: TaskStudy) -> Needs | None:
    tasks = {name: task for name, task in sorted(study.tasks.items()) if task.comparisons}
    pairs: list[Pair] = []
    budgets: dict[str, dict[str, object]] = {}
    for name, task in tasks.items():
        for title, (one, other) in sorted(task.comparisons.items()):
            pairs.append(_pair(study, one, other, task.arms[one].decoding[0]) | {"comparison": title})
            budgets |= {
                side: _budget(name, side, task.arms[side]) for side in (one, other) if side in task.arms
            }
    records = [record for record in study.tested if record.tags["task"] in tasks]
    firsts = {_files(task): name for name, task in reversed(tasks.items())}
    data_sets = [{"suite": name, "data_set": firsts[_files(task)]} for name, task in tasks.items()]
    menus = {(_files(t), t.curve or name, title) for name, t in tasks.items() for title in t.comparisons}
    titles = Counter((files, title) for files, _, title in menus)
    return Needs(
        records + pick(study.records, "training", arm=budgets),
        {"pairs": numbered(pairs), "budgets": list(budgets.values()), "data_sets": data_sets},
        constant=() if max(titles.values(), default=0) > 1 else ("menu_size",),
    )


def _files(task: Task) -> str:
    return str([task.path, task.source])


def _budget(task: str, name: str, arm: MenuTraining) -> dict[str, object]:
    return {
        "suite": task,
        "method": name,
        "batch_size": arm.batch_size if has_one_budget(arm) else None,
        "prompt_limit": arm.train_questions,
        "draws": {"grpo": arm.group_size, "k_subset": arm.k}.get(arm.objective),
    }


TABLES: list[Table[TaskStudy]] = [
    Table(
        "task_results",
        "Results",
        "The reward of the candidate that each method picks, on test prompts. Of a log, its estimate.",
        "task method kind decoding mean_reward ci_low ci_high regret best_rate parse_rate seeds questions "
        "effective_size cut_off_rate",
        lambda study: Needs(study.tested, {"methods": _methods(study)}),
        inference="means",
    ),
    Table(
        "task_comparisons",
        "Planned comparisons",
        "The comparisons that the config lists, with what each side spent, corrected within each task.",
        f"task menu_size comparison method against decoding mean_reward against_reward {TESTED} "
        "reward_calls against_reward_calls against_dead_groups data_set",
        _comparisons,
        inference="mean_differences",
        new_columns={
            "menu_size": Column(float, "The mean number of candidates of a training prompt."),
            "data_set": Column(str, "The first task, by name, that reads the same files."),
            "reward_calls": Column(int, "Rewards that one run reads: each menu once, or each draw."),
            "against_reward_calls": Column(int, "The same for what it is compared with."),
            "against_dead_groups": Column(
                float, "The share of the other arm's training groups that are dead."
            ),
        },
        exists_if="`comparisons`",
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
    Table(
        "task_costs",
        "Quality against cost",
        "What each method's choices earn and cost at each weight, beside every fixed choice.",
        "task cost_weight method kind decoding quality ci_low ci_high cost mean_reward seeds",
        _costs,
        inference="means",
        new_columns={
            "cost_weight": Column(float, "The reward that a unit of cost takes away."),
            "quality": Column(float, "The mean reward of the choices, before their cost."),
            "cost": Column(float, "The mean cost of the choices."),
        },
        exists_if="a task has costs",
    ),
    decision_table("task", "task"),
    *training_tables("task", _arm_tasks),
]
