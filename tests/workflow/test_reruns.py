"""What each kind of change re-runs, by the plans before and after it.

`test_whole_study.py` shows that Snakemake runs just these jobs, and that one whose inputs come out the same
keeps its outputs.
"""

import re
from pathlib import Path

import pytest
from pydantic import create_model

import studies
import tiny_study
from code_edits import NEGATED_LOSS, RENAMED_CONSTANT, SCALE_FREE, edited, make_versions
from fullgroup.config.load import validate
from fullgroup.pipeline.plan import Plan, Spec
from tiny_study import ANALYSIS, BELOW_A_TOOL, PHILOSOPHER, SELECTOR


@pytest.fixture(autouse=True)
def elsewhere(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


@pytest.fixture
def config(tiny_model):
    config = tiny_study.config(tiny_model)
    config["selection"]["arms"]["grpo"]["reward"] = "differential"
    return config


def fingerprints(config):
    plan = studies.plan(config)
    return {(job.rule, job.name, job.fingerprint) for job in plan.behind(plan.targets)}


@pytest.fixture
def rerun(config):
    """The (rule, first output) of the jobs that would run under `config` and the code as they now are."""
    before = fingerprints(config)
    return lambda: [
        (rule, name.removeprefix("results/tiny/")) for rule, name, _ in fingerprints(config) - before
    ]


def rules(jobs):
    return {rule for rule, _ in jobs}


def outputs(jobs, rule):
    return sorted(output.removesuffix(".parquet") for name, output in jobs if name == rule)


def trained(jobs):
    return sorted(re.search(r"(\w+)/seed", path)[1] for rule, path in jobs if rule.startswith("train_"))


def test_the_confidence_re_runs_analysis_only(config, rerun):
    config["stats"]["confidence"] = 0.9
    assert rules(rerun()) == ANALYSIS


def test_a_new_seed_trains_only_itself(config, rerun):
    config["seeds"] = [0, 1]
    assert rules(jobs := rerun()) == SELECTOR | PHILOSOPHER | ANALYSIS | {"choose_baselines"}
    assert all("seed1" in output for rule, output in jobs if rule in SELECTOR | PHILOSOPHER)


def test_a_new_arm_trains_only_itself(config, rerun):
    config["selection"]["arms"]["trl"] = tiny_study.TRL_ARM
    assert rules(jobs := rerun()) == SELECTOR | ANALYSIS
    assert all("/trl/" in output for rule, output in jobs if rule in SELECTOR)
    assert "tables/dining_results.csv" not in outputs(jobs, "table")


def test_a_new_value_of_a_grid_trains_only_itself(config):
    def planned(rates):
        config["dining"]["arms"]["full_welfare"]["learning_rate"] = rates
        return {job for job in fingerprints(config) if job[0] in PHILOSOPHER}

    before, after = planned([0.01, 0.03]), planned([0.1, 0.03, 0.01])
    assert before < after and all("learning_rate~0.1/" in name for _, name, _ in after - before)


def test_the_parsimony_weight_retrains_only_the_selectors_that_use_it(config, rerun):
    config["selection"]["reward"] = {"parsimony": 0.2}
    assert rules(jobs := rerun()) == SELECTOR | ANALYSIS | {"fit_tfidf"}
    assert trained(jobs) == ["fgpo"]


def test_the_fairness_weight_re_runs_the_audit_and_the_philosophers_that_use_it(config, rerun):
    config["dining"]["reward"] = {"paper": {"fairness": 0.5}}
    assert rules(jobs := rerun()) == PHILOSOPHER | ANALYSIS | {"audit_reward"}
    assert trained(jobs) == ["grpo_paper"]


@pytest.mark.parametrize(("table", "rule"), [("chosen", "answer_choices"), ("full", "enumerate_outcomes")])
def test_a_new_reasoner_trains_nothing(config, rerun, table, rule):
    config["selection"]["reasoners"]["other"] = {"model": "tiny", "table": table}
    assert rules(jobs := rerun()) == ANALYSIS | {rule}
    assert all("/other/" in output for output in outputs(jobs, rule))


def test_a_new_tool_leaves_the_others_and_dining_alone(config, rerun):
    config["selection"]["library"].append("homology")
    assert rules(jobs := rerun()) == SELECTOR | ANALYSIS | BELOW_A_TOOL
    assert outputs(jobs, "run_tool") == ["records/evidence/starter/homology"]


def test_a_users_reward_re_runs_the_arm_that_uses_it(config):
    Path("mine.py").write_text("def meals(episode):\n    return sum(episode.meals)\n")
    config["dining"]["reward"] = {"custom": {"meals": "mine:meals"}}
    config["dining"]["arms"]["grpo_paper"]["reward"] = "meals"
    before = fingerprints(config)
    Path("mine.py").write_text("def meals(episode):\n    return min(episode.meals)\n")
    jobs = [job[:2] for job in fingerprints(config) - before]
    assert trained(jobs) == ["grpo_paper"] and not rules(jobs) & {"play_episodes", *BELOW_A_TOOL}


def test_a_users_template_re_runs_what_is_worded_by_it(config):
    shipped = (studies.REPO / "resources/prompts/selector.j2").read_text()
    Path("mine.j2").write_text(shipped)
    config["selection"]["arms"]["fgpo"]["template"] = "mine.j2"
    before = fingerprints(config)
    Path("mine.j2").write_text(shipped + "Be quick.")
    jobs = [job[:2] for job in fingerprints(config) - before]
    assert rules(jobs) == SELECTOR | ANALYSIS and trained(jobs) == ["fgpo"]


def test_plotting_code_re_runs_figures_only(tmp_path, rerun):
    with edited(tmp_path, ("analysis/figures/drawing.py", '"font.size": 9', '"font.size": 10')):
        assert rules(rerun()) == {"figure", "report"}


@pytest.mark.parametrize(
    ("edit", "arms"),
    [
        (NEGATED_LOSS, ["fgpo", "grpo"]),
        (SCALE_FREE, ["fgpo", "full_welfare", "grpo", "grpo_paper"]),
        (
            ("dining/objectives.py", "-(weights * log_policy)", "-(2 * weights * log_policy)"),
            ["full_welfare", "grpo_paper"],
        ),
    ],
)
def test_an_edit_re_runs_the_parts_that_import_its_module(tmp_path, rerun, edit, arms):
    with edited(tmp_path, edit):
        assert trained(jobs := rerun()) == arms
    assert edit == SCALE_FREE or rules(jobs) <= SELECTOR | PHILOSOPHER | ANALYSIS


def test_an_edited_tool_leaves_the_others_and_dining_alone(tmp_path, rerun):
    with edited(tmp_path, ("selection/tools/expert.py", "Finding(", "(Finding or None)(")):
        assert rules(jobs := rerun()) == SELECTOR | ANALYSIS | BELOW_A_TOOL
    assert outputs(jobs, "run_tool") == ["records/evidence/starter/expert"]


def test_comments_messages_and_parts_that_no_job_runs_re_run_nothing(tmp_path, rerun):
    with edited(
        tmp_path,
        ("training/objectives.py", '"""Losses', '# A comment.\n"""Other losses'),
        ("selection/suites/pools.py", "needs two labels or more", "has too few labels"),
        ("models/engines/endpoint.py", "class EndpointBackend", "LATER = 1\n\n\nclass EndpointBackend"),
    ):
        assert rerun() == []


def test_a_harmless_edit_re_runs_nothing_after_make_versions(tmp_path, rerun):
    with edited(tmp_path, RENAMED_CONSTANT):
        assert len(trained(rerun())) == 4
        make_versions()
        assert rerun() == []


def test_an_upgrade_re_runs_the_parts_whose_version_rose(tmp_path, rerun):
    with edited(tmp_path, NEGATED_LOSS):
        make_versions("objective.fgpo")
        assert rules(jobs := rerun()) == SELECTOR | ANALYSIS and trained(jobs) == ["fgpo"]


def test_a_new_key_re_runs_nothing_until_it_is_set():
    def key(**fields):
        settings = create_model("Settings", **dict.fromkeys(fields, int | None))(**fields)
        script = studies.REPO / "workflow/scripts/audit_reward.py"
        return Plan(validate({"dining": {}})).add("audit", script, {"audit": "out"}, Spec(settings)).key

    assert key(size=1) == key(size=1, later=None) != key(size=1, later=0)
