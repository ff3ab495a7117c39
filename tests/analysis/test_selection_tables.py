"""The selection tables on five questions and two tools, with every value worked out on paper."""

from pathlib import Path

import numpy as np
import pytest
from statsmodels.stats.proportion import proportion_confint

import generated_study
import studies
from fullgroup.analysis.formats import read_csv
from fullgroup.errors import UserError
from fullgroup.selection.rewards import reward_table
from fullgroup.store.records import read_rows, write_record

# By question, then by subset: none, composition, expert, both.
CORRECT = [[0, 1, 0, 1], [0, 0, 1, 1], [1, 1, 1, 1], [0, 0, 0, 0], [1, 0, 0, 0]]
SHUFFLED = [[0, 0, 0, 1], [0, 0, 0, 0], [1, 1, 1, 1], [0, 0, 0, 0], [1, 0, 0, 0]]
FAMILIES = "aabbb"
CHOSEN = {
    ("exact", 0): [1, 2, 0, 0, 0],
    ("sampled", 0): [2, 2, 3, 3, 1],
    ("twice", 0): [1, 2, 0, 0, 0],
    ("twice", 1): [0, 0, 0, 0, 3],
}
BASELINES = {
    "no_tools": [0] * 5,
    "all_tools": [3] * 5,
    "best_fixed": [1] * 5,
    "best_per_family": [1, 1, 0, 0, 0],
    "random": [3, 1, 2, 0, 1],
}
Q, MASS = [0.1, 0.2, 0.3, 0.4], [0.7, 0.1, 0.1, 0.1]


def question(index):
    return {"suite": "first", "split": "test", "question_id": f"q{index}"}


def outcomes(table, reasoner="small", evidence="real"):
    shared = {"reasoner": reasoner, "library": "main", "evidence": evidence}
    return [
        shared | question(index) | {"subset": subset, "family": FAMILIES[index], "correct": bool(right)}
        | {"input_tokens": 100 + 10 * subset}
        for index, row in enumerate(table)
        for subset, right in enumerate(row)
    ]  # fmt: skip


def choices(arm, seed, subsets, **policy):
    shared = {"arm": arm, "seed": seed, "step": 4, "decoding": "argmax", **policy}
    return [shared | question(index) | {"subset": subset} for index, subset in enumerate(subsets)]


class Study:
    def __init__(self):
        config = generated_study.config(questions=(10, 4, 5))
        del config["dining"], config["selection"]["suites"]["second"], config["selection"]["libraries"]
        config["seeds"] = [0]
        config["selection"]["tfidf"] = False
        config["selection"]["library"] = ["composition", "expert"]
        config["selection"]["arms"] = {
            "exact": {"objective": "fgpo", "train_questions": 6},
            "sampled": {"objective": "grpo"},
            "twice": {"objective": "k_subset", "k": 2, "seeds": [0, 1]},
        }
        self.plan = studies.plan(config)
        generated_study.generate(self.plan)
        self.put("outcomes", outcomes(CORRECT), reasoner="small", evidence="real")
        self.put("outcomes", outcomes(SHUFFLED, evidence="shuffled"), evidence="shuffled")
        self.put("outcomes", outcomes(1 - np.array(CORRECT), "large"), reasoner="large")
        fixed = [row for name, subsets in BASELINES.items() for row in choices(name, 0, subsets)]
        self.put("choices", fixed, baselines=True)
        for (arm, seed), subsets in CHOSEN.items():
            self.put("choices", choices(arm, seed, subsets, probabilities=Q, mass=MASS), arm=arm, seed=seed)

    def path(self, kind, **tags):
        jobs = [job for job in self.plan.jobs.values() if kind in job.outputs]
        (job,) = [j for j in jobs if tags.items() <= j.tags.items() and j.tags.get("split", "test") == "test"]
        return Path(job.outputs[kind])

    def put(self, kind, rows, **tags):
        write_record(self.path(kind, **tags), kind, rows, {})

    def table(self, name, key, *columns, **where):
        path = f"{self.plan.root}/tables/{name}.csv"
        studies.run_here(self.plan, path)
        rows = [row for row in read_csv(path) if where.items() <= row.items()]
        found = {row[key]: tuple(row[column] for column in columns) for row in rows}
        assert len(found) == len(rows)
        return {
            name: pytest.approx(values if len(values) > 1 else values[0]) for name, values in found.items()
        }


@pytest.fixture
def study(tmp_path, monkeypatch):
    # Brackets and an equals sign, which DuckDB would take for a glob and a partition.
    folder = tmp_path / "it's [1]" / "suite=other"
    folder.mkdir(parents=True)
    monkeypatch.chdir(tmp_path)
    made = generated_study.config
    monkeypatch.setattr(
        generated_study, "config", lambda **sizes: made(**sizes) | {"folders": {"results": str(folder)}}
    )
    return Study()


def test_accuracy(study):
    assert study.table("selection_accuracy", "method", "accuracy", "tools", "seeds", reasoner="small") == {
        "no_tools": (0.4, 0, 1),
        "random": (0.4, 1, 1),
        "all_tools": (0.6, 2, 1),
        "best_fixed": (0.4, 1, 1),
        "best_per_family": (0.6, 0.4, 1),
        "exact": (0.8, 0.4, 1),
        "sampled": (0.4, 1.4, 1),
        "twice": (0.5, 0.4, 2),
        "best_fixed_on_test": (0.6, 2, 1),
        "oracle": (0.8, 0.4, 1),
    }
    intervals = study.table("selection_accuracy", "method", "ci_low", "ci_high", reasoner="small")
    # With one failure, the upper end is the exact one-sided bound.
    assert intervals["exact"] == (proportion_confint(4, 5, method="wilson")[0], 0.95 ** (1 / 5))

    transferred = study.table("selection_accuracy", "method", "accuracy", reasoner="large")
    assert transferred["exact"] == 0.2 and "oracle" not in transferred
    assert study.table("transfer", "reasoner", "difference", method="exact") == {"small": 0.4, "large": -0.4}


def test_paired_tests(study):
    where = {"reasoner": "small", "method": "exact"}
    counts = study.table(
        "selection_mcnemar", "against", "only_method", "only_against", "p_value", seed=0, **where
    )
    assert counts["sampled"] == counts["no_tools"].expected == (2, 0, 0.5)
    assert counts["all_tools"] == (1, 0, 1)
    assert study.table("selection_mcnemar", "seed", "only_method", against="twice", **where) == {0: 0, 1: 3}

    tests = study.table("selection_tests", "against", "difference", "p_value", "p_holm", **where)
    assert tests["sampled"] == (0.4, 0.5, 1)
    assert study.table("selection_tests", "against", "test", **where)["twice"] == "bootstrap"
    assert study.table("selection_tests", "against", "difference", **where)["twice"] == 0.3


def test_routing_and_cost(study):
    assert study.table("routing_tools", "tool", "call_rate", method="sampled", family="b") == {
        "composition": 1,
        "expert": 2 / 3,
    }
    assert study.table(
        "routing_subsets", "subset_tools", "share", "probability", "mass", method="sampled"
    ) == {
        "none": (0, 0.1, 0.7),
        "composition": (0.2, 0.2, 0.1),
        "expert": (0.4, 0.3, 0.1),
        "composition + expert": (0.4, 0.4, 0.1),
    }
    assert study.table("family_accuracy", "family", "accuracy", "questions", method="twice") == {
        "a": (0.5, 2),
        "b": (0.5, 3),
    }
    assert study.table("cost", "method", "input_tokens")["sampled"] == 122
    assert study.table("reasoner_calls", "method", "table_calls", "on_demand_calls") == {
        "exact": (6 * 4, 8 * 16 * 4),
        "sampled": (10 * 4, 8 * 16 * 6),
        "twice": (10 * 4, 8 * 16 * 2),
    }
    assert study.table("coverage", "k", "accuracy") == {2: 0.5, 4: 0.8}


def test_libraries(study):
    assert study.table("library_ablation", "removed_tool", "best_fixed_on_test", "oracle") == {
        "none": (0.6, 0.8),
        "composition": (0.4, 0.6),
        "expert": (0.4, 0.6),
    }
    assert study.table("library_size", "tools_kept", "unchanged", "oracle") == {1: (0.6, 0.6), 2: (0.4, 0.8)}
    assert study.table("oracle_by_luck", "suite", "no_tools", "shuffled_oracle", "oracle") == {
        "first": (0.4, 0.6, 0.8)
    }


def test_a_tool_with_no_opinion_is_credited_with_a_guess(study):
    shared = {"tool": "expert", "family": "a", "options": 4}
    verdicts = [
        question(index) | shared | {"correct": right} for index, right in enumerate([True, False, None])
    ]
    study.put("verdicts", verdicts, tool="expert")
    assert study.table("tools_alone", "family", "accuracy", "answered", "chance", tool="expert") == {
        "a": (1.25 / 3, 2 / 3, 0.25)
    }


@pytest.mark.parametrize(("reward", "weight"), [("parsimony", 0.1), ("differential", 0.05)])
def test_dead_groups_follow_the_training_rewards(study, reward, weight):
    rewards = reward_table(np.array(CORRECT, bool), reward, weight)
    # Generation's mass counts, except for GRPO in menu mode, which draws from q.
    for method, mass in {"uniform policy": [0.25] * 4, "exact": MASS, "sampled": Q}.items():
        levels = [np.array(mass)[row == value].sum() for row in rewards for value in set(row)]
        expected = {size: sum(w**size for w in levels) / 5 for size in (2, 4, 6, 8, 16, 32)}
        assert (
            study.table("dead_groups", "group_size", "dead_groups", method=method, reward=reward) == expected
        )


def test_published_figures_are_marked_as_the_papers(study):
    assert study.table("selection_published", "suite", "fgpo", "sft", source="this study") == {
        "first": (0.8, None)
    }
    quoted = study.table("selection_published", "suite", "grpo", "fgpo", "oracle", source="the paper")
    assert quoted["GenomeQA"] == (0.4543, 0.5265, 0.7741)


def test_a_duplicate_key_is_refused(study):
    study.put("choices", choices("exact", 0, CHOSEN["exact", 0]), arm="sampled")
    with pytest.raises(
        UserError, match=r"duplicate choices row \(arm='exact'.*exact/seed0.* and .*sampled/seed0"
    ):
        study.table("selection_accuracy", "method")


def test_a_choice_with_no_outcome_is_refused(study):
    study.put("outcomes", outcomes(CORRECT, "large")[1:], reasoner="large")
    with pytest.raises(UserError, match="no outcome of large for question q0 and subset 0"):
        study.table("selection_accuracy", "method")


def test_seeds_with_different_questions_are_refused(study):
    study.put("choices", read_rows([study.path("choices", arm="twice", seed=1)])[1:], arm="twice", seed=1)
    with pytest.raises(UserError, match="seeds of twice were not all tested on the same questions"):
        study.table("selection_accuracy", "method")


def test_a_damaged_page_is_named(study):
    path = study.path("choices", arm="exact")
    path.write_bytes(path.read_bytes().replace(b"q3", b"q9", 1))
    with pytest.raises(UserError, match="exact/seed0.parquet is damaged"):
        study.table("selection_accuracy", "method")
