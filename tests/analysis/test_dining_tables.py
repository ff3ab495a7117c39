"""The dining tables on a few episodes of three philosophers and five rounds, worked out on paper."""

from math import log, sqrt
from pathlib import Path

import pytest
from scipy import stats
from statsmodels.stats.proportion import proportion_confint

import generated_study
import studies
from fullgroup.analysis.formats import read_csv
from fullgroup.store.records import write_record

GAME = {"mode": "menu", "split": "test", "philosophers": 3, "rounds": 5, "turn_order": "turns"}
SILENT = {"deadlock": False, "meals": [0, 0, 0], "waits": 0, "calls": 0, "action_counts": [0, 0, 0, 0, 15]}
FED = {"deadlock": False, "meals": [2, 2, 2], "waits": 3, "calls": 15, "action_counts": [6, 6, 0, 3, 0]}
STUCK = {"deadlock": True, "meals": [1, 0, 0], "waits": 0, "calls": 15, "action_counts": [9, 6, 0, 0, 0]}
# paper = [no deadlock] + 0.5 throughput - 0.3 unfairness - 0.1 idle
PAPER = {"fed": 1 + 0.5 * 6 / 15 - 0.1 * 3 / 15, "stuck": 0.5 / 15 - 0.3}


def episodes(agent, step, played, seed=0):
    return [
        GAME | facts | {"agent": agent, "seed": seed, "step": step, "episode": index}
        | {"turns": 15, "no_calls": 15 - facts["calls"]}
        for index, facts in enumerate(played)
    ]  # fmt: skip


def run_of(arm, seed, selected, final):
    """The records of a run whose update 2 is selected, and whose update 8 is the last."""
    checkpoints = [
        {"arm": arm, "seed": seed, "step": step, "selected": step == 2, "final": step == 8, "peak": step == 8}
        for step in (2, 8)
    ]
    played = episodes(arm, 2, selected, seed) + episodes(arm, 8, final, seed)
    return [
        ("checkpoints", (arm, f"seed{seed}"), checkpoints),
        ("episodes", ("test", arm, f"seed{seed}", "menu"), played),
    ]


@pytest.fixture(scope="module")
def table(tmp_path_factory):
    with pytest.MonkeyPatch.context() as patch:
        patch.chdir(tmp_path_factory.mktemp("dining"))
        config = generated_study.with_own_code(generated_study.config())
        del config["selection"], config["tasks"]
        config["dining"]["evaluation"] = {"menu": {"philosophers": [3], "rounds": [5], "episodes": 4}}
        config["dining"]["arms"] = {
            "taught": {"seeds": [0]},
            "sampled": {"objective": "grpo", "seeds": [0, 1]},
        }
        config["dining"]["comparisons"] = {
            "lead": ["taught", "sampled"],
            "gain": ["taught", "small"],
            "gap": ["sampled", "silent"],
        }
        plan = studies.plan(config)
        generated_study.generate(plan)
        for kind, parts, rows in (
            *run_of("taught", 0, selected=[FED, FED, FED, STUCK], final=[SILENT] * 4),
            *run_of("sampled", 0, selected=[FED, STUCK, STUCK, STUCK], final=[FED] * 4),
            *run_of("sampled", 1, selected=[FED, FED, STUCK, STUCK], final=[FED] * 4),
            ("episodes", ("untrained", "small", "menu"), episodes("small", 0, [SILENT] * 5)),
        ):
            write_record(Path(plan.record(kind, *parts)), kind, rows, {})
        names = ("results", "rewards", "tests", "objectives", "comparisons")
        paths = {name: f"{plan.root}/tables/dining_{name}.csv" for name in names}
        studies.run_here(plan, *paths.values())
        tables = {name: read_csv(path) for name, path in paths.items()}

    def only(name, **where):
        (row,) = [row for row in tables[name] if where.items() <= row.items()]
        return row

    return only


def holds(row, **expected):
    return {key: row[key] for key in expected} == pytest.approx(expected)


def test_results(table):
    row = table("results", agent="taught", checkpoint="selected")
    low, high = proportion_confint(1, 4, 0.1, "beta")[0], proportion_confint(1, 4, method="wilson")[1]
    assert holds(row, episodes=4, paper_reward=(3 * PAPER["fed"] + PAPER["stuck"]) / 4, welfare=0.75)
    assert holds(row, deadlock_rate=0.25, deadlock_low=low, deadlock_high=high, meals=19 / 4, starved=0.5)
    assert holds(row, action_entropy=-sum(n / 60 * log(n / 60) for n in (27, 24, 9)), parse_failure_rate=None)


def test_silence_wins_the_papers_reward_and_no_welfare(table):
    for agent, checkpoint in (("small", ""), ("taught", "final")):
        row = table("results", agent=agent, checkpoint=checkpoint)
        assert holds(row, paper_reward=1, welfare=0, starved=3, no_call_rate=1, action_entropy=0)


def test_a_checkpoint_against_its_base(table):
    row = table("tests", agent="taught", reward="welfare", checkpoint="selected")
    welch = stats.ttest_ind_from_stats(0.75, 0.5, 4, 0, 0, 5, equal_var=False)
    assert holds(row, against="small", episodes=4, against_episodes=5, difference=0.75, test="Welch")
    assert holds(row, welch_t=3, p_value=welch.pvalue, hedges_g=0.75 / sqrt(0.75 / 7) * (1 - 3 / 27))


def test_objectives_are_compared_checkpoint_by_checkpoint(table):
    row = table("objectives", reward="welfare", checkpoint="selected")
    assert holds(row, agent="taught", against="sampled", against_reward=3 / 8, difference=3 / 8)
    assert row["test"] == "bootstrap", "one side has two seeds"
    assert row["ci_low"] < 0 < 3 / 8 < row["ci_high"] and row["p_value"] > 0.05
    assert holds(table("objectives", reward="welfare", checkpoint="final"), difference=-1, p_value=None)


def test_a_planned_comparison_is_of_the_selected_checkpoints_welfare(table):
    assert holds(
        table("comparisons", comparison="lead"), welfare=0.75, against_welfare=3 / 8, difference=3 / 8
    )
    assert holds(table("comparisons", comparison="gain"), against="small", difference=0.75)
    assert holds(table("comparisons", comparison="gap"), agent="sampled", against="silent", welfare=3 / 8)


def test_two_silent_agents_have_no_test(table):
    row = table("tests", agent="taught", reward="paper", checkpoint="final")
    assert holds(row, test="undefined: both samples are constant", p_value=None, p_holm=None, hedges_g=None)
    assert row["detectable_g"] > 2


def test_a_users_reward_is_reported_and_tested(table):
    row = table("rewards", reward="hungriest", agent="taught", checkpoint="selected")
    assert holds(row, mean_reward=(3 * 2 - 1) / 4, lowest=-1, median=2, highest=2)
    assert holds(table("tests", agent="taught", reward="hungriest", checkpoint="selected"), difference=1.25)
