"""The published packs keep opening, and the docs quote them rightly."""

import contextlib
import re

import numpy as np
import pytest

import studies
from fullgroup.analysis.formats import read_csv
from fullgroup.dining.game import NO_CALL, VIEWS, Game, play
from fullgroup.dining.rewards import welfare

DEMO = (studies.REPO / "docs/demo.md").read_text()
RESULTS = (studies.REPO / "docs/results.md").read_text()


def tables_of(pack, folder):
    with contextlib.chdir(folder):
        plan = studies.plan({"records": str(studies.REPO / "published" / pack)})
        jobs = [job for job in plan.jobs.values() if job.rule == "table"]
        studies.run_here(plan, *(job.name for job in jobs))
        return {job.settings["name"]: read_csv(job.name) for job in jobs}


@pytest.fixture(scope="module")
def demo(tmp_path_factory):
    return tables_of("demo", tmp_path_factory.mktemp("demo"))


@pytest.fixture(scope="module")
def cpu(tmp_path_factory):
    return tables_of("cpu", tmp_path_factory.mktemp("cpu"))


def quoted(header):
    """The cells of the table in results.md whose first line starts so."""
    lines = RESULTS[RESULTS.index(f"\n{header}") :].strip().split("\n\n")[0].splitlines()[2:]
    return [[cell.strip(" `") for cell in line.split("|")[1:-1]] for line in lines]


def where(rows, **wanted):
    return [row for row in rows if wanted.items() <= row.items()]


def test_the_docs_quote_the_demos_accuracies(demo):
    found = re.findall(r"^\| `(\w+)` \| (0\.\d+) \| \[(.*)\] \| (.*) \|$", DEMO, re.MULTILINE)
    built = [
        (r["method"], f"{r['accuracy']:.3f}", f"{r['ci_low']:.3f}, {r['ci_high']:.3f}", f"{r['tools']:.2f}")
        for r in where(demo["selection_accuracy"], decoding="argmax")
    ]
    assert len(found) == 8 and set(found) <= set(built)


@pytest.mark.parametrize("agent", ["smol", "grpo_paper", "full_welfare", "best_table"])
def test_the_docs_quote_the_demos_welfare(demo, agent):
    rows = [row for row in demo["dining_results"] if row["agent"] == agent and row["checkpoint"] != "final"]
    cells = " | ".join(f"{row['welfare']:.3f} ({row['deadlock_rate']:.3f})" for row in rows)
    assert len(rows) == 3 and re.search(rf"^\| `{agent}`[^|]*\| {re.escape(cells)} \|$", DEMO, re.MULTILINE)


def test_the_docs_quote_the_studys_accuracies(cpu):
    usual = {"suite": "main", "reasoner": "smol", "decoding": "argmax"}
    others = [{"decoding": "free"}, {"reasoner": "smol_360m"}]
    others += [{"suite": "genomic_benchmarks"}, {"suite": "nucleotide_transformer"}]
    lines = quoted("| Method | Accuracy")
    assert len(lines) == 14
    for method, *cells in lines:
        rows = where(cpu["selection_accuracy"], method=method)
        (row,) = where(rows, **usual)
        built = [f"{row['accuracy']:.3f} [{row['ci_low']:.3f}, {row['ci_high']:.3f}]", f"{row['tools']:.2f}"]
        built += ["".join(f"{r['accuracy']:.3f}" for r in where(rows, **usual | other)) for other in others]
        assert cells == built, method


def played(cpu, agent, philosophers, turn_order="turns"):
    game = {"mode": "menu", "philosophers": philosophers, "turn_order": turn_order}
    (row,) = [r for r in where(cpu["dining_results"], agent=agent, **game) if r["checkpoint"] != "final"]
    return row


def test_the_docs_quote_the_studys_welfare(cpu):
    lines = quoted("| Agent | 5 philosophers")
    assert len(lines) == 9
    for agent, *cells in lines:
        rows = [played(cpu, agent, *game) for game in [[5], [10], [15], [5, "simultaneous"]]]
        assert cells == [f"{row['welfare']:.3f} ({row['deadlock_rate']:.3f})" for row in rows], agent


def test_the_docs_quote_what_enumeration_adds_in_dining(cpu):
    wanted = {"reward": "welfare", "agent": "full_welfare", "checkpoint": "selected", "turn_order": "turns"}
    built = [
        "{philosophers}|{difference:.5f} [{ci_low:.5f}, {ci_high:.5f}]|{p_value:.2f}|{p_holm:.2f}".format(**r)
        for r in where(cpu["dining_objectives"], **wanted)
    ]
    assert ["|".join(line).replace("\N{MINUS SIGN}", "-") for line in quoted("| Philosophers")] == built


@pytest.mark.parametrize("philosophers", [5, 10, 15])
def test_the_welfare_arms_equal_the_best_table_that_ignores_the_seat(cpu, philosophers):
    # A table is a number, whose digits are its calls for the nine views.
    tables = np.arange(NO_CALL**VIEWS)

    def agent(turns, seen, live):
        return [tables // NO_CALL ** (rows % VIEWS) % NO_CALL for rows in seen]

    best = welfare(play(Game(philosophers, 10), agent, len(tables)).outcomes).max()
    for arm in ["grpo_welfare", "full_welfare", "full_welfare_curriculum"]:
        assert played(cpu, arm, philosophers)["welfare"] == pytest.approx(best, abs=5e-4)
