"""Released packs keep opening, and give the figures that were published."""

import contextlib

import numpy as np
import pytest

import release_study
import studies
from fullgroup.analysis.formats import read_csv
from fullgroup.dining.game import NO_CALL, VIEWS, Game, play
from fullgroup.dining.rewards import welfare

ROUNDING = 0.000501
# Accuracy, its interval, and tools.
DEMO_ACCURACY = {
    "no_tools": (0.308, 0.233, 0.396, 0.00),
    "random": (0.583, 0.494, 0.668, 2.02),
    "all_tools": (0.717, 0.630, 0.790, 4.00),
    "best_fixed": (0.708, 0.622, 0.782, 3.00),
    "best_per_family": (0.775, 0.692, 0.841, 1.00),
    "grpo": (0.733, 0.648, 0.804, 1.33),
    "fgpo": (0.775, 0.692, 0.841, 1.33),
    "oracle": (0.900, 0.833, 0.942, 0.59),
}
# Welfare and the deadlock rate, in each test game.
DEMO_WELFARE = {
    "smol": (0.044, 0.899, 0.070, 0.724, 0.086, 0.574),
    "grpo_paper": (0.013, 0.008, 0.012, 0.000, 0.008, 0.000),
    "full_welfare": (0.805, 0.000, 0.872, 0.000, 0.874, 0.000),
    "best_table": (0.853, 0.000, 0.890, 0.000, 0.890, 0.000),
}
# Accuracy, its interval and tools; then accuracy in each of `ELSEWHERE`.
ACCURACY = {
    "no_tools": (0.380, 0.339, 0.423, 0.00, None, 0.382, 0.447, 0.444),
    "random": (0.570, 0.536, 0.603, 2.03, None, 0.575, 0.547, 0.595),
    "all_tools": (0.696, 0.654, 0.735, 4.00, None, 0.692, 0.653, 0.683),
    "best_fixed": (0.682, 0.640, 0.721, 2.00, None, 0.694, 0.653, 0.659),
    "best_per_family": (0.750, 0.710, 0.786, 1.20, None, 0.746, 0.653, 0.659),
    "fgpo": (0.750, 0.710, 0.786, 1.20, 0.711, 0.746, 0.653, 0.656),
    "grpo": (0.707, 0.651, 0.758, 0.93, 0.631, 0.707, 0.653, 0.661),
    "fgpo_differential": (0.715, 0.633, 0.785, 2.20, 0.380, 0.713, 0.653, 0.661),
    "grpo_differential": (0.747, 0.707, 0.782, 1.53, 0.707, 0.745, 0.653, 0.680),
    "k4": (0.750, 0.710, 0.786, 1.20, 0.720, 0.746, 0.653, 0.675),
    "sft": (0.696, 0.654, 0.735, 4.00, 0.380, 0.692, 0.653, 0.683),
    "dpo": (0.660, 0.617, 0.700, 1.80, 0.466, 0.664, 0.653, 0.659),
    "grpo_trl": (0.684, 0.642, 0.723, 3.00, 0.684, 0.714, 0.653, 0.651),
    "oracle": (0.912, 0.884, 0.934, 0.53, None, None, 0.927, 0.952),
}
ELSEWHERE = [{"decoding": "free"}, {"reasoner": "smol_360m"}]
ELSEWHERE += [{"suite": "genomic_benchmarks"}, {"suite": "nucleotide_transformer"}]
# Welfare and the deadlock rate, with 5, 10 and 15 philosophers in turns, and with 5 at once.
WELFARE = {
    "smol": (0.044, 0.896, 0.070, 0.730, 0.086, 0.576, 0.052, 0.840),
    "grpo_paper": (0.000, 0.333, 0.000, 0.333, 0.000, 0.333, 0.000, 0.333),
    "full_paper": (0.001, 0.000, 0.001, 0.000, 0.000, 0.000, 0.000, 0.000),
    "grpo_welfare": (0.805, 0.000, 0.872, 0.000, 0.874, 0.000, 0.000, 0.999),
    "full_welfare": (0.805, 0.000, 0.872, 0.000, 0.874, 0.000, 0.000, 0.999),
    "full_welfare_curriculum": (0.805, 0.000, 0.871, 0.000, 0.874, 0.000, 0.000, 1.000),
    "random": (0.289, 0.054, 0.304, 0.002, 0.308, 0.000, 0.284, 0.060),
    "ordered": (0.642, 0.000, 0.379, 0.000, 0.253, 0.000, 0.558, 0.000),
    "best_table": (0.853, 0.000, 0.890, 0.000, 0.890, 0.000, 0.963, 0.000),
}
# By philosophers: full-group minus GRPO, its interval, and p before and after Holm's correction.
ENUMERATION = {
    5: (0.00003, -0.00003, 0.00009, 0.32, 1.00),
    10: (-0.00003, -0.00008, 0.00003, 0.32, 1.00),
    15: (0.00009, 0.00000, 0.00017, 0.04, 0.46),
}


def tables_of(pack, folder):
    with contextlib.chdir(folder):
        plan = studies.plan({"records": str(pack)})
        jobs = [job for job in plan.jobs.values() if job.rule == "table"]
        studies.run_here(plan, *(job.name for job in jobs))
        return {job.settings["name"]: read_csv(job.name) for job in jobs}


@pytest.fixture(scope="module")
def demo(tmp_path_factory):
    folder = tmp_path_factory.mktemp("demo")
    return tables_of(release_study.published_pack(folder, name="demo"), folder)


@pytest.fixture(scope="module")
def cpu(tmp_path_factory):
    folder = tmp_path_factory.mktemp("cpu")
    return tables_of(release_study.published_pack(folder), folder)


def where(rows, **wanted):
    return [row for row in rows if wanted.items() <= row.items()]


def assert_accuracy(row, accuracy, low, high, tools):
    """With several seeds, an interval's ends may move by the bootstrap's own noise."""
    noise = 0.005 if row["seeds"] > 1 else ROUNDING
    assert row["accuracy"] == pytest.approx(accuracy, abs=ROUNDING)
    assert (row["ci_low"], row["ci_high"]) == pytest.approx((low, high), abs=noise)
    assert row["tools"] == pytest.approx(tools, abs=10 * ROUNDING)


def welfare_and_deadlocks(rows):
    return pytest.approx([row[name] for row in rows for name in ("welfare", "deadlock_rate")], abs=ROUNDING)


@pytest.mark.parametrize("method", DEMO_ACCURACY)
def test_the_demos_accuracies(demo, method):
    (row,) = where(demo["selection_accuracy"], method=method, decoding="argmax")
    assert_accuracy(row, *DEMO_ACCURACY[method])


@pytest.mark.parametrize("agent", DEMO_WELFARE)
def test_the_demos_welfare(demo, agent):
    rows = [row for row in where(demo["dining_results"], agent=agent) if row["checkpoint"] != "final"]
    assert list(DEMO_WELFARE[agent]) == welfare_and_deadlocks(rows)


@pytest.mark.parametrize("method", ACCURACY)
def test_the_studys_accuracies(cpu, method):
    usual = {"method": method, "suite": "main", "reasoner": "smol", "decoding": "argmax"}
    (row,) = where(cpu["selection_accuracy"], **usual)
    assert_accuracy(row, *ACCURACY[method][:4])
    for other, published in zip(ELSEWHERE, ACCURACY[method][4:], strict=True):
        found = [row["accuracy"] for row in where(cpu["selection_accuracy"], **usual | other)]
        assert found == pytest.approx([] if published is None else [published], abs=ROUNDING)


def played(cpu, agent, philosophers, turn_order="turns"):
    game = {"mode": "menu", "philosophers": philosophers, "turn_order": turn_order}
    (row,) = [r for r in where(cpu["dining_results"], agent=agent, **game) if r["checkpoint"] != "final"]
    return row


@pytest.mark.parametrize("agent", WELFARE)
def test_the_studys_welfare(cpu, agent):
    rows = [played(cpu, agent, *game) for game in [[5], [10], [15], [5, "simultaneous"]]]
    assert list(WELFARE[agent]) == welfare_and_deadlocks(rows)


@pytest.mark.parametrize("philosophers", ENUMERATION)
def test_what_enumeration_adds_in_dining(cpu, philosophers):
    wanted = {"reward": "welfare", "agent": "full_welfare", "checkpoint": "selected", "turn_order": "turns"}
    (row,) = where(cpu["dining_objectives"], philosophers=philosophers, **wanted)
    difference, low, high, *p_values = ENUMERATION[philosophers]
    assert row["difference"] == pytest.approx(difference, abs=ROUNDING / 100)
    assert (row["ci_low"], row["ci_high"]) == pytest.approx(
        (low, high), abs=(high - low) / 20 + ROUNDING / 100
    )
    assert [row["p_value"], row["p_holm"]] == pytest.approx(p_values, abs=0.05)


@pytest.mark.parametrize("philosophers", [5, 10, 15])
def test_the_welfare_arms_equal_the_best_table_that_ignores_the_seat(cpu, philosophers):
    # A table is a number, whose digits are its calls for the nine views.
    tables = np.arange(NO_CALL**VIEWS)

    def agent(turns, seen, live):
        return [tables // NO_CALL ** (rows % VIEWS) % NO_CALL for rows in seen]

    best = welfare(play(Game(philosophers, 10), agent, len(tables)).outcomes).max()
    for arm in ["grpo_welfare", "full_welfare", "full_welfare_curriculum"]:
        assert played(cpu, arm, philosophers)["welfare"] == pytest.approx(best, abs=5e-4)
