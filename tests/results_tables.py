"""The tables of docs/results.md, from the published packs. `python tests/results_tables.py` prints them."""

import contextlib
import tempfile
from functools import cache
from pathlib import Path

import studies
from fullgroup.analysis.formats import read_csv
from fullgroup.analysis.own_tables import read_own_csv

MAIN = ("clinc150", "banking77", "nlupp256", "llmrouter")
SIZES = (
    "clinc4",
    "clinc16",
    "clinc64",
    "clinc150",
    "banking77",
    "nlupp4",
    "nlupp16",
    "nlupp256",
    "nlupp4096",
)


@cache
def table(pack, name):
    with tempfile.TemporaryDirectory() as folder, contextlib.chdir(folder):
        plan = studies.plan({"records": str(studies.REPO / "published" / pack)})
        studies.run_here(plan, path := f"{plan.root}/tables/{name}.csv")
        return read_own_csv(Path(path).read_text())[1] if name in plan.config.tables else read_csv(path)


def one(pack, name, **wanted):
    (row,) = (row for row in table(pack, name) if wanted.items() <= row.items())
    return row


def cell(row, value, interval="ci", form="z.3f"):
    return f"{row[value]:{form}} [{row[f'{interval}_low']:{form}}, {row[f'{interval}_high']:{form}}]"


def lead(row):
    bold = "**" * (row["p_holm"] is not None and row["p_holm"] < 0.05)
    return bold + cell(row, "difference") + bold


def against(task, other):
    return one("estimators", "task_comparisons", method=f"{task}_fgpo", against=f"{task}_{other}")


def equal_updates():
    for task in (*SIZES, "llmrouter"):
        rows = [against(task, other) for other in ("grpo6", "grpo32", "sft")]
        yield f"`{task}`", f"{rows[0]['mean_reward']:.3f}", *map(lead, rows)


def dead_groups():
    for task in MAIN:
        rows = [one("estimators", "dying_groups", arm=f"{task}_grpo{size}") for size in (6, 32)]
        yield (
            f"`{task}`",
            *(f"{r['early']:.0%} to {r['late']:.0%}: {cell(r, 'rise', form='+.2f')}" for r in rows),
        )


def coverage():
    for task in MAIN:
        rows = [
            r for r in table("estimators", "task_comparisons") if r["task"] == task and "_k" in r["against"]
        ]
        rows.sort(key=lambda row: int(row["against"].rpartition("_k")[2]))
        steps = [
            f"{row['method'].rpartition('_')[2].replace('fgpo', 'all').lstrip('k')}: {lead(row)}"
            for row in rows
        ]
        yield f"`{task}`", f"{rows[0]['against_reward']:.3f}", *steps, *[""] * (3 - len(steps))


def reward_calls():
    for task in ("nlupp16", "llmrouter", "banking77", "clinc150", "nlupp256", "nlupp4096"):
        row, cached = (
            against(task, "grpo6"),
            (one("estimators", "cached_calls", arm=f"{task}_grpo{n}") for n in (6, 32)),
        )
        counts = (f"{row[name] / 1000:,.0f}" for name in ("reward_calls", "against_reward_calls"))
        thousands = ({name: own[name] / 1000 for name in ("calls", "ci_low", "ci_high")} for own in cached)
        yield f"`{task}`", *counts, *(cell(own, "calls", form=",.0f") for own in thousands)


def settings():
    for task in MAIN:
        rows = [
            one("estimators", "settings_spread", arm=f"{task}_{a}")
            for a in ("fgpo", "grpo6", "grpo32", "sft")
        ]
        yield (
            f"`{task}`",
            *(", ".join(f"{row[name]:.2f}" for name in ("best", "median", "worst")) for row in rows),
        )


def score(task, method, decoding="argmax"):
    rows = [r for r in table("tasks", "task_results") if (r["task"], r["decoding"]) == (task, decoding)]
    return "".join(
        cell(r, "mean_reward")
        for r in rows
        if r["method"].removesuffix("-cost0.1") in (method, f"{task.removesuffix('-cost0.1')}_{method}")
    )


def deployed():
    for method in ("best_fixed", "tfidf", "head", "tuned"):
        yield (
            f"`{method}`",
            *(score(task, method) for task in ("clinc150_whole", "banking77", "nlupp", "llmrouter")),
        )


def language_models():
    for method in ("grpo", "exact", "fgpo", "sft"):
        yield (
            f"`{method}`",
            *(score(task, method, "free") for task in ("clinc150", "nlupp", "llmrouter-cost0.1")),
        )


def welfare(pack, agent, order, seats):
    game = {"turn_order": order, "philosophers": seats, "rounds": 10}
    return one(
        pack,
        "dining_results",
        agent=agent,
        **game,
        **({} if agent == "best_table" else {"mode": "free", "checkpoint": "selected"}),
    )


def every_table():
    for order in ("turns", "simultaneous"):
        for seats in (5, 10, 15):
            ours, best = (welfare("dining", agent, order, seats) for agent in ("all_sizes", "best_table"))
            share = f"{ours['welfare'] / best['welfare']:.1%}"
            yield f"`{order}`", str(seats), cell(ours, "welfare", "welfare"), f"{best['welfare']:.3f}", share


def five_seats():
    for agent in ("natural_welfare", "natural_paper", "natural_untaught", "grpo_same_table"):
        rows = (welfare("cpu", agent, order, 5) for order in ("turns", "simultaneous"))
        yield f"`{agent}`", *(cell(row, "welfare", "welfare") for row in rows)


def selectors():
    for row in table("cpu", "selection_accuracy"):
        generates = row["method"] in ("fgpo_constrained", "grpo_constrained", "sft")
        is_shown = row["method"] in ("no_tools", "best_fixed", "best_per_family", "tfidf", "head", "oracle")
        if row["suite"] == "main" and (row["decoding"] == "free" if generates else is_shown):
            yield f"`{row['method']}`", cell(row, "accuracy"), f"{row['tools']:.2f}"


TABLES = [equal_updates, dead_groups, coverage, reward_calls, settings]
TABLES += [deployed, language_models, every_table, five_seats, selectors]


def markdown(rows):
    return "".join(f"| {' | '.join(cells)} |\n" for cells in rows())


if __name__ == "__main__":
    print(*map(markdown, TABLES), sep="\n")
