"""A table takes one SQL file and one declaration, and an edit of its SQL rebuilds little else."""

import json
import os
import shutil
import subprocess
import sys

import pytest

import release_study
import studies
from fullgroup.analysis import catalog, sources
from fullgroup.analysis.columns import Column
from fullgroup.analysis.declarations.table import Table
from fullgroup.locations import PACKAGE
from fullgroup.store.records import read_rows

SQL = "SELECT tool, count(*) AS asked FROM verdicts GROUP BY tool ORDER BY tool"
DECLARATION = """
from fullgroup.analysis.columns import Column
TABLES.append(
    Table(
        "trial",
        "A trial",
        "How often each tool was asked.",
        "tool asked",
        lambda study: Needs(pick(study.records, "verdicts")),
        new_columns={"asked": Column(int, "Questions put to the tool.")},
    )
)
"""
PROGRAM = """
import json, sys, studies
plan = studies.plan({"records": "results/tiny/pack"})
if sys.argv[1:]:
    studies.run_here(plan, f"{plan.root}/tables/trial.csv")
shown = [job for job in plan.jobs.values() if job.rule in ("table", "figure", "report")]
print(json.dumps({f"{job.rule} {job.settings.get('name', '')}".strip(): job.fingerprint for job in shown}))
"""


@pytest.mark.slow
def test_a_new_table_takes_two_edits_and_its_sql_rebuilds_only_itself_and_the_report(tmp_path):
    folder, checkout = release_study.unpack(tmp_path / "study"), tmp_path / "checkout"
    ignore = shutil.ignore_patterns("__pycache__")
    analysis = shutil.copytree(PACKAGE, checkout / "src/fullgroup", ignore=ignore) / "analysis"
    for name in ("workflow", "code.lock"):
        (checkout / name).symlink_to(studies.REPO / name)
    environment = os.environ | {"PYTHONPATH": f"{checkout / 'src'}{os.pathsep}{studies.REPO / 'tests'}"}
    plans = []

    def changed(*build):
        command = [sys.executable, "-c", PROGRAM, *build]
        done = subprocess.run(command, cwd=folder, env=environment, stdout=subprocess.PIPE, check=True)
        plans.append(json.loads(done.stdout.splitlines()[-1]))
        return {name for name, _ in plans[-1].items() ^ plans[max(0, len(plans) - 2)].items()}

    changed()
    declarations = analysis / "declarations/selection.py"
    (analysis / "sql/trial.sql").write_text(SQL)
    declarations.write_text(declarations.read_text() + DECLARATION)
    assert changed("build") >= {"table trial", "report"}
    asked = len(read_rows([folder / "results/tiny/records/verdicts/starter/expert.parquet"]))
    built = (folder / "results/tiny-records/tables/trial.csv").read_text()
    assert built.split() == ["tool,asked", f"composition,{asked}", f"expert,{asked}"]

    (analysis / "sql/trial.sql").write_text(f"{SQL} DESC")
    assert changed() == {"table trial", "report"}


def test_the_words_of_an_error_in_sql_are_not_fingerprinted(tmp_path, monkeypatch):
    monkeypatch.setattr(sources, "SQL", tmp_path)

    def covered(text):
        (tmp_path / "one.sql").write_text(text)
        return sources.statements(sources.Query("one", ("a",), (), None))

    text = "SELECT if(a > 1, 'kept', error(format('it''s {}', a))), coalesce(b, error(b || ' is gone'))"
    assert covered(text) == covered(text.replace("it''s", "not").replace("gone", "lost"))
    assert covered(text) != covered(text.replace("kept", "held")) != covered(text.replace("> 1", "> 2"))


@pytest.mark.parametrize(
    ("name", "columns", "own", "cause"),
    [
        ("cost", "suite", {}, "declared twice"),
        ("new", "suite novel", {}, "the column novel of new needs an entry"),
        ("new", "suite", {"suite": Column(int, "A hotel's rooms.")}, "has another meaning"),
    ],
)
def test_a_faulty_declaration_is_named(monkeypatch, name, columns, own, cause):
    monkeypatch.setattr(catalog, "TABLES", dict(catalog.TABLES))
    with pytest.raises(ValueError, match=cause):
        catalog._add("selection", Table(name, "", "", columns, lambda study: None, new_columns=own))
