"""Which tables a config gets, and what each depends on."""

import functools
import shutil
import subprocess
import sys
from pathlib import Path

import pytest

import generated_study
import studies
from fullgroup.analysis import sources
from fullgroup.analysis.catalog import COLUMNS, FIGURES, TABLES
from fullgroup.analysis.figures.build import DRAWINGS
from fullgroup.errors import UserError
from fullgroup.pipeline.frozen import freeze
from fullgroup.pipeline.job import load_script


def jobs(plan, rule):
    return {job.settings["name"]: job for job in plan.jobs.values() if job.rule == rule}


def pairs(plan, table):
    return [
        (pair["method"], pair["against"]) for pair in jobs(plan, "table")[table].settings["context"]["pairs"]
    ]


def with_arms(**arms):
    config = generated_study.config()
    config["selection"]["arms"] = arms
    return studies.plan(config)


def test_a_study_with_every_kind_of_arm_has_everything(generated):
    absent = ("_grid", "_heads", "on_demand_calls")
    assert list(jobs(generated, "table")) == [name for name in TABLES if not name.endswith(absent)]
    assert list(jobs(generated, "figure")) == list(FIGURES)


def test_arms_are_compared_by_their_settings(generated):
    assert pairs(generated, "estimator_reward") == [("ada", "bea"), ("abe", "bob"), ("abe", "cal")]
    assert pairs(generated, "regime") == [("ada", "bea"), ("hal", "ida")]
    assert pairs(generated, "sensitivity") == [("abe", "ada"), ("bob", "bea")]


def test_variants_are_compared_with_the_arm_that_they_vary():
    paper = {"objective": "grpo", "mode": "free", "reward": "differential", "group_size": 8}
    plan = with_arms(
        a=paper | {"group_size": 6}, b=paper | {"temperature": 0.7}, c=paper, fgpo={"objective": "sft"}
    )
    found = jobs(plan, "table")["sensitivity"].settings["context"]["pairs"]
    assert [(pair["method"], pair["against"], pair["change"]) for pair in found] == [
        ("a", "c", "group_size 6 (8)"),
        ("b", "c", "temperature 0.7 (1)"),
    ]


def test_libraries_are_compared_at_the_nearest_number_of_reasoner_calls():
    # The table of 40 questions takes 640 calls, as do 10 updates of 16 questions in groups of 4.
    grpo = {"objective": "grpo", "group_size": 4}
    small = {"c": {"library": "pair"}, "d": grpo | {"library": "pair"}}
    plan = with_arms(a={}, usual=grpo, matched=grpo | {"steps": 10}, **small)
    assert pairs(plan, "regime") == [("a", "matched"), ("c", "d")]


@pytest.mark.parametrize(
    ("change", "compared"),
    [
        ({"learning_rate": 0.5, "entropy_bonus": 0}, True),
        ({"reward": "paper"}, False),
        ({"steps": 12}, False),
        ({"rounds": 7}, False),
        ({"turn_order": "simultaneous"}, False),
        ({"evaluation": {"modes": ["free"]}}, False),
    ],
)
def test_dining_objectives_are_compared_only_on_equal_terms(change, compared):
    config = generated_study.config()
    config["dining"]["arms"] = {"exact": {}, "sampled": {"objective": "grpo", **change}}
    assert ("dining_objectives" in jobs(studies.plan(config), "table")) == compared


def test_an_analysis_is_planned_only_where_its_arms_exist():
    planned = jobs(with_arms(one={"objective": "fgpo"}, other={"objective": "grpo"}), "table")
    assert not {"coverage", "sensitivity", "regime", "estimator_reward", "task_results"} & planned.keys()


def test_a_study_with_no_arms_still_has_a_report(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    config = generated_study.with_own_code(generated_study.config())
    for section in (config["selection"], config["dining"], config["tasks"]["routes"]):
        section["arms"] = {}
    plan = studies.plan(config)
    generated_study.generate(plan)
    generated_study.build_report(plan)
    assert "No way of choosing tools can exceed" in (tmp_path / plan.root / "report.html").read_text()


def test_a_table_depends_only_on_the_arms_that_it_shows(generated):
    def arms_behind(path):
        job = generated.job(path)
        upstream = {path for paths in job.inputs.values() for path in paths if "/records/" in path}
        return {job.tags.get("arm")}.union(*map(arms_behind, upstream)) - {None}

    tables = jobs(generated, "table")
    assert arms_behind(tables["coverage"].name) == {"ada", "dot", "eli"}
    assert arms_behind(tables["dining_tests"].name) == {"joe", "kim", "lee"}
    assert arms_behind(tables["dining_objectives"].name) == {"kim", "lee"}
    assert arms_behind(tables["library_size"].name) == arms_behind(tables["reward_audit"].name) == set()


def test_sql_and_templates_count_by_content_and_not_by_comments(tmp_path, monkeypatch):
    for name in ("SQL", "TEMPLATES"):
        monkeypatch.setattr(sources, name, shutil.copytree(getattr(sources, name), tmp_path / name))
    monkeypatch.setattr(sources, "_shared", functools.cache(sources._shared.__wrapped__))
    config = generated_study.config()
    del config["selection"]
    first = studies.plan(config)

    def changed_by(path, addition):
        original = path.read_text()
        path.write_text(original + addition)
        sources._shared.cache_clear()
        after = studies.plan(config)
        path.write_text(original)
        moved = [job for name, job in after.jobs.items() if job.fingerprint != first.jobs[name].fingerprint]
        return {job.settings.get("name", job.rule) for job in moved if job.rule != "figure"}

    played, page = tmp_path / "SQL/shared/played.sql", tmp_path / "TEMPLATES/report.html"
    assert (
        changed_by(played, "\n  -- it's a note on `answers`\n") == changed_by(page, "{# a note #}\n") == set()
    )
    tables = {f"dining_{name}" for name in ("results", "rewards", "tests", "objectives")}
    assert changed_by(played, "SELECT '--'") == {*tables, "report"}
    assert changed_by(page, "<p>") == {"report"}

    (tmp_path / "SQL/reward_audit.sql").write_text("SELECT 1")
    job = jobs(first, "table")["reward_audit"]
    with pytest.raises(UserError, match="SQL changed after the run was planned"):
        load_script(job.script)(job)


def test_a_table_job_loads_no_heavy_library(generated):
    program = "import sys, fullgroup.pipeline.run as r; assert not r.main(*sys.argv[1:]); print(*sys.modules)"
    Path(jobs(generated, "table")["selection_tests"].name).unlink(missing_ok=True)
    command = [
        sys.executable,
        "-c",
        program,
        freeze(generated),
        jobs(generated, "table")["selection_tests"].name,
    ]
    loaded = subprocess.run(command, capture_output=True, text=True, check=True).stdout.split()
    assert "duckdb" in loaded and not {"torch", "matplotlib", "pandas", "scipy.stats"} & set(loaded)


def test_every_column_is_in_some_table():
    assert {column for table in TABLES.values() for column in table.columns} == set(COLUMNS)


def test_every_figure_has_its_drawing():
    assert DRAWINGS.keys() == FIGURES.keys()
