"""The report's opening: what the tables say, in sentences, with the config's names in backticks."""

import math
from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from typing import Any

from fullgroup.analysis.formats import number
from fullgroup.config.study import Study
from fullgroup.store.records import Row

Tables = Mapping[str, list[Row]]

_BASELINES = {
    "no_tools": "no tools",
    "all_tools": "all tools",
    "random": "a random choice",
    "best_fixed": "the best fixed choice",
    "best_single": "the best single tool",
    "best_per_family": "the best fixed subset for each family",
    "tfidf": "the linear model `tfidf`",
}
_MOST_DETAILS = 8


@dataclass(frozen=True)
class ReportFinding:
    section: str
    lead: str
    details: list[str]
    table: str


def findings(tables: Tables, config: Study) -> list[ReportFinding]:
    return [*_selection(tables, config), *_dining(tables, config), *_tasks(tables, config)]


def headlines(tables: Tables, config: Study) -> list[str]:
    """Whether a language model is worth its cost: each trained arm, as it is compared, against `tfidf`."""
    arms, lines = {name: arm for _, name, arm in config.arms() if arm.learns}, []
    trainer = config.selection.reasoner if config.selection else None
    for prefix, key in (("selection", "suite"), ("task", "task")):
        tests = where(tables.get(f"{prefix}_tests", []), against="tfidf")
        costs = {(r[key], r["method"]): r["operations"] for r in tables.get(f"{prefix}_decisions", [])}
        for test in tests:
            place, name = test[key], test["method"]
            is_own = test["decoding"] == getattr(arms.get(name), "decoding", [None])[0]
            if is_own and test.get("reasoner", trainer) == trainer:
                how = "generating" if test["decoding"] == "free" else "by arg-max"
                line = f"On `{place}`, `{name}` {how}: "
                line += _lowered(verdict(test, config.stats.confidence, points=key == "suite"))
                if (ours := costs.get((place, name))) and (theirs := costs.get((place, "tfidf"))):
                    line += f" A decision costs it {_operations(ours)}, and `tfidf` {_operations(theirs)}."
                lines.append(line)
    return lines


def _operations(count: float) -> str:
    power = min(int(math.log10(max(count, 1)) // 3), 4)
    return f"{count / 1000**power:.3g} {['', 'k', 'M', 'G', 'T'][power]}FLOP"


def where(rows: list[Row], **values: Any) -> list[Row]:
    return [row for row in rows if all(row[key] == value for key, value in values.items())]


def distinct(rows: list[Row], column: str) -> list[Any]:
    return list(dict.fromkeys(row[column] for row in rows))


def verdict(row: Row, confidence: float, points: bool = False) -> str:
    caveat = f" The runs are not alike: {row['unlike']}." if row.get("unlike") else ""
    return _claim(row, confidence, points) + caveat


def _claim(row: Row, confidence: float, points: bool) -> str:
    """Only a corrected test may claim a difference. With `points`, scores are rates, worded in percent."""

    def amount(value: float) -> str:
        return f"{value * 100:z.1f}" if points else number(value)

    other, gap = _BASELINES.get(row["against"], f"`{row['against']}`"), row["difference"]
    unit = " points" if points else ""
    if row["p_holm"] is None:
        side = (
            "Level with" if abs(gap) < 1e-9 else f"{amount(abs(gap))}{unit} {'above' if gap > 0 else 'below'}"
        )
        return f"{side} {other}; the test is {row['test']}."
    p = "p < 0.001" if row["p_holm"] < 0.001 else f"p = {row['p_holm']:.3f}"
    is_found = row["p_holm"] < 1 - confidence
    evidence = f"corrected {p}"
    if row["ci_low"] is not None:
        low, high = sorted(-end if is_found and gap < 0 else end for end in (row["ci_low"], row["ci_high"]))
        evidence = f"{confidence * 100:g}% CI {amount(low)} to {amount(high)}; {evidence}"
    if not is_found:
        return f"No detectable difference from {other} ({amount(gap)}{unit}; {evidence})."
    return f"{'Better' if gap > 0 else 'Worse'} than {other} by {amount(abs(gap))}{unit} ({evidence})."


def _selection(tables: Tables, config: Study) -> Iterator[ReportFinding]:
    if config.selection is None or "selection_accuracy" not in tables:
        return
    reasoner, arms = config.selection.reasoner, config.selection.arms
    chosen = f"up to {most} tools" if (most := config.selection.menu("main").most) else "tools"
    for suite in distinct(tables["selection_accuracy"], "suite"):
        scores = where(tables["selection_accuracy"], suite=suite, reasoner=reasoner)
        tests = where(tables.get("selection_tests", []), suite=suite, reasoner=reasoner)
        none, every = (where(scores, method=name)[0] for name in ("no_tools", "all_tools"))
        lead = (
            f"On the {none['questions']:,} test questions of the suite `{suite}`, the reasoner `{reasoner}` "
            f"gets {none['accuracy']:.1%} right with no tools and {every['accuracy']:.1%} with all of them."
        )
        for oracle in where(scores, method="oracle"):
            lead += f" No way of choosing {chosen} can exceed {oracle['accuracy']:.1%}."
        yield ReportFinding("selection", lead, [], "selection_accuracy")
        for name in distinct(tests, "method"):
            is_told = arms[name].objective != "grpo" and where(tests, against=name)  # under the FGPO arm
            if arms[name].library == "main" and not is_told:
                own = {"method": name, "decoding": arms[name].decoding[0]}
                score = where(scores, **own)[0]
                tools = f"{score['tools']:.2f} tools a question"
                lead = f"On `{suite}`, `{name}` gets {score['accuracy']:.1%} right with {tools}."
                for other in where(scores, method=name):
                    if other is not score:
                        lead += f" It gets {other['accuracy']:.1%} {_how(other)}."
                said = [row for row in where(tests, **own) if row["against"] != "random"]
                details = [verdict(row, config.stats.confidence, points=True) for row in said]
                yield ReportFinding("selection", lead, details, "selection_tests")


def _dining(tables: Tables, config: Study) -> Iterator[ReportFinding]:
    if audit := tables.get("reward_audit"):
        verdicts = {row["reward"]: "passes" if row["passed"] else "fails" for row in audit}
        lead = "; ".join(f"the reward `{name}` {result}" for name, result in verdicts.items())
        yield ReportFinding("dining", f"In the audit, {lead}.", [], "reward_audit")
    results = tables.get("dining_results", [])
    if config.dining is None or not results:
        return
    bases = {str(arm.model) for arm in config.dining.arms.values()}
    for name in [*sorted({*bases, *config.dining.untrained}), *sorted(config.dining.arms)]:
        arm = config.dining.arms.get(name)
        own = where(results, agent=name, checkpoint="selected" if arm else "")
        row = (where(own, mode="free") or own)[0]  # what is deployed generates
        game = {key: row[key] for key in ("philosophers", "rounds", "turn_order")}
        who = f"`{name}`, trained on the reward `{arm.reward}`," if arm else f"Untrained, `{name}`"
        lead = (
            f"{who} reaches a welfare of {row['welfare']:.2f} with {row['philosophers']} seats and "
            f"{row['rounds']} rounds in {row['mode']} mode, where the best table found reaches "
            f"{where(results, agent='best_table', **game)[0]['welfare']:.2f}. It serves {row['meals']:.1f} "
            f"meals, and deadlocks in {row['deadlock_rate']:.1%} of episodes."
        )
        tests = where(
            tables.get("dining_tests", []), agent=name, checkpoint="selected", mode=row["mode"], **game
        )
        details = [f"Reward `{t['reward']}`: {_lowered(verdict(t, config.stats.confidence))}" for t in tests]
        details += [
            f"With `{other['turn_order']}` in {other['mode']} mode its welfare is {other['welfare']:.2f}."
            for other in where(own, philosophers=row["philosophers"], rounds=row["rounds"])
            if other is not row and other["mode"] != "menu"
        ]
        yield ReportFinding("dining", lead, details, "dining_tests" if tests else "dining_results")


def _lowered(sentence: str) -> str:
    return sentence[0].lower() + sentence[1:]


def _tasks(tables: Tables, config: Study) -> Iterator[ReportFinding]:
    results = [row for row in tables.get("task_results", []) if row["mean_reward"] is not None]
    for task in distinct(results, "task"):
        scores = {row["method"]: number(row["mean_reward"]) for row in where(results, task=task)}
        earned = [f"{_BASELINES[n]} earns {scores[n]}" for n in ("best_fixed", "tfidf") if n in scores]
        ceiling = f"no policy can exceed {scores['oracle']}" if "oracle" in scores else "a log has no oracle"
        size = where(results, task=task)[0]["questions"]
        lead = f"On the {size:,} test prompts of the task `{task}`, {', '.join([*earned, 'and ' + ceiling])}."
        yield ReportFinding("tasks", lead, [], "task_results")
        for name in distinct(where(results, task=task, kind="arm"), "method"):
            way = config.tasks[task].arms[name].decoding[0]
            tests = where(tables["task_tests"], task=task, method=name, decoding=way)[:_MOST_DETAILS]
            details = [verdict(test, config.stats.confidence) for test in tests]
            earned = [f"{number(r['mean_reward'])} {_how(r)}" for r in where(results, task=task, method=name)]
            yield ReportFinding(
                "tasks", f"On `{task}`, `{name}` earns {', and '.join(earned)}.", details, "task_tests"
            )


def _how(row: Row) -> str:
    if row["decoding"] == "argmax":
        return "by arg-max"
    return f"when it generates, with {row['parse_rate']:.0%} of its replies on the menu"
