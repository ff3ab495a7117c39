"""Users' own tables, in a study and on its pack."""

import shutil
from pathlib import Path

import pytest

import generated_study
import studies
from fullgroup.analysis.formats import read_csv
from fullgroup.analysis.own_sql import NOT_OFFERED
from fullgroup.analysis.own_tables import read_own_csv
from fullgroup.analysis.record_reference import records_page
from fullgroup.errors import UserError
from fullgroup.store.pack import PACKED_KINDS

GAME = "reward, agent, checkpoint, mode, philosophers, rounds, turn_order"
# Each gives the means and intervals of a built-in table, and names a kind of record beside its view.
LIKE = {
    "task_results": ("task_scores", "task, method, decoding", "choices", "mean_reward"),
    "selection_accuracy": ("selection_scores", "suite, reasoner, method, decoding", "outcomes", "accuracy"),
    "dining_rewards": ("dining_scores", GAME, "episodes", "mean_reward"),
}
TABLES = {
    f"my_{name}": f"""
        WITH scores AS (SELECT {keys}, bounds, seed, unit, score FROM {view} WHERE EXISTS (FROM {kind}))
        FROM intervals('scores')"""
    for name, (view, keys, kind, _) in LIKE.items()
} | {
    "updates": "-- How long <each> arm trained.\nSELECT arm, max(step) questions FROM training GROUP BY 1;",
    "odd": """SELECT '=1+1' AS "=<b>", '007' AS code, -0.5 AS p_low, [1, 2] list, NULL AS no, true AS yes""",
    "none": "SELECT arm FROM training WHERE false",
    "counts": " UNION ALL ".join(
        f"SELECT count(*) AS n FROM {k}" for k in sorted(PACKED_KINDS - {*NOT_OFFERED})
    ),
}


def with_tables(tables):
    for name, sql in tables.items():
        Path(f"{name}.sql").write_text(sql)
    config = generated_study.with_everything(generated_study.config())
    return studies.plan(config | {"tables": {name: f"{name}.sql" for name in tables}})


@pytest.fixture(scope="module")
def folder(generated_folder, tmp_path_factory):
    """Its name is one that DuckDB would read as a pattern."""
    folder = tmp_path_factory.mktemp("own") / "study [1]"
    shutil.copytree(generated_folder[0], folder)
    with pytest.MonkeyPatch.context() as patch:
        patch.chdir(folder)
        plan = with_tables(TABLES)
        shutil.rmtree(f"{plan.root}/pack")
        studies.run_here(
            plan, f"{plan.root}/pack/pack.json", *(f"{plan.root}/tables/{n}.csv" for n in TABLES)
        )
    return folder, plan


@pytest.fixture
def plan(folder, monkeypatch):
    monkeypatch.chdir(folder[0])
    return folder[1]


def text(plan, name, suffix="csv"):
    studies.run_here(plan, path := f"{plan.root}/tables/{name}.{suffix}")
    return Path(path).read_text()


@pytest.mark.parametrize("name", LIKE)
def test_the_views_and_intervals_are_those_of_the_built_in_tables(plan, name):
    _, keys, _, mean = LIKE[name]

    def estimates(rows, mean):
        return {
            tuple(row[k] for k in keys.split(", ")): [row[c] for c in (mean, "ci_low", "ci_high")]
            for row in rows
        }

    ours = estimates(read_csv(f"{plan.root}/tables/{name}.csv"), mean)
    assert len(ours) > 5
    assert estimates(read_own_csv(text(plan, f"my_{name}"))[1], "mean") == {
        k: pytest.approx(v) for k, v in ours.items()
    }


def test_any_columns_are_shown_and_text_stays_text(plan):
    assert text(plan, "odd") == "'=<b>,code,p_low,list,no,yes\n'=1+1,007,-0.5,\"[1, 2]\",,true\n"
    assert all(part in text(plan, "odd", "md") for part in (r"=\<b\>", "007", "-0.500"))
    assert text(plan, "none") == "arm\n" and "ada,8" in text(plan, "updates")
    Path(plan.root, "report.html").unlink(missing_ok=True)
    page = generated_study.build_report(plan).read_text().partition('id="own-tables"')[2]
    assert all(part in page for part in ("How long &lt;each&gt; arm trained.", "=&lt;b&gt;", "007", "95% CI"))


def test_a_pack_brings_the_queries_and_takes_a_reviewers(plan, tmp_path, monkeypatch):
    own, pack = {name: text(plan, name) for name in TABLES}, Path(plan.root, "pack").absolute()
    monkeypatch.chdir(tmp_path)
    Path("mine.sql").write_text("SELECT count(DISTINCT seed) AS seeds FROM checkpoints")
    review = studies.plan({"records": str(pack), "tables": {"mine": "mine.sql"}})
    assert {name: text(review, name) for name in TABLES} == own and text(review, "mine") == "seeds\n2\n"
    for sql in ("FROM menus", "SELECT probabilities FROM choices"):
        with pytest.raises(UserError, match="tables.mine: it reads .*, which a pack leaves out"):
            Path("mine.sql").write_text(sql)
            studies.plan({"records": str(pack), "tables": {"mine": "mine.sql"}})


def test_an_edit_rebuilds_that_table_the_report_and_the_pack(plan):
    def changed(sql):
        jobs = with_tables(TABLES | {"none": sql}).jobs
        return {
            name.removeprefix(f"{plan.root}/") for name, job in jobs.items() if job.key != plan.jobs[name].key
        }

    assert not changed("SELECT arm  -- a comment\nFROM training WHERE false")
    assert changed("SELECT prompt FROM menus") == {"tables/none.csv", "report.html", "pack/pack.json"}


@pytest.mark.parametrize(
    ("sql", "message"),
    [
        ("FROM choises", "no table 'choises' to read; choose from .*task_scores.*choices"),
        ("FROM intervals('score')", "no table 'score'"),
        ("SELECT 1,\n2 FROM FROM", "line 2: syntax error"),
        ("SELECT rewrad FROM task_scores", 'column "rewrad" not found.*reward'),
        ("SELECT 1; SELECT 2", "must be one SELECT"),
        ("COPY training TO 'copy.csv'", "must be one SELECT"),
        ("", "must be one SELECT"),
        ("FROM read_csv('task.csv')", "records, and no other file"),
        ("FROM task_scores, dining_scores", "of different sections"),
    ],
)
def test_a_wrong_query_is_refused_before_anything_runs(tmp_path, monkeypatch, sql, message):
    monkeypatch.chdir(tmp_path)
    Path("task.csv").write_text("prompt,label\n")
    config = {"tasks": {"t": {"path": "task.csv"}}, "tables": {"mine": {"sql": sql}}}
    with pytest.raises(UserError, match=f"config key tables.mine: .*{message}"):
        studies.plan(config)


def test_the_reference_of_the_records_is_current():
    assert (studies.REPO / "docs/records.md").read_text("utf-8") == records_page(), "run `make docs`"


@pytest.mark.slow
@pytest.mark.parametrize("target", ["table_updats", "results/generated-records/tables/updats.csv"])
def test_a_wrong_name_lists_the_right_ones(plan, tmp_path, target):
    done = studies.snakemake(
        tmp_path, {"records": str(Path(plan.root, "pack").absolute())}, target, check=False
    )
    assert done.returncode and "Traceback" not in done.stdout
    assert "no table 'updats'; it has selection_accuracy" in done.stdout and "updates" in done.stdout
