"""What Snakemake's docs promise, and what a record's provenance decides, on a study that loads no model."""

import json
import re
import shutil
from pathlib import Path

import pytest

import studies
from fullgroup.store.records import read_provenance, read_rows
from servers import endpoint_study

pytestmark = pytest.mark.slow

ROOT = "results/small"
AUDIT, CHOICES = f"{ROOT}/records/audit/paper.parquet", f"{ROOT}/records/choices/tasks/baselines/echo.parquet"
TABLE = f"{ROOT}/tables/task_results.csv"


def config(episodes=20, tasks=True):
    dining = {"audit": {"philosophers": [2], "rounds": [2], "episodes": episodes}}
    return {"study": "small", "dining": dining, "tasks": {"echo": {"path": "echo.jsonl"}} if tasks else {}}


@pytest.fixture(scope="module")
def finished(tmp_path_factory):
    folder = tmp_path_factory.mktemp("finished")
    rows = ({"prompt": f"Say {n}", "candidates": ["a", "b"], "rewards": [n % 2, 0.5]} for n in range(30))
    (folder / "echo.jsonl").write_text("\n".join(map(json.dumps, rows)))
    studies.snakemake(folder, config(), AUDIT, TABLE)
    return folder


@pytest.fixture
def folder(finished, tmp_path):
    """A copy as `cp -r` makes it, with new times, and without Snakemake's notes."""
    return shutil.copytree(
        finished, tmp_path / "copy", ignore=shutil.ignore_patterns(".snakemake"), copy_function=shutil.copy
    )


def planned(folder, settings, *arguments, **options):
    said = studies.snakemake(folder, settings, *arguments, "--dry-run", **options).stdout
    return set(re.findall(r"rule (\w+):", said))


def test_a_copied_study_is_current_under_its_own_config_and_no_other(folder):
    assert planned(folder, config(), AUDIT, TABLE) == set()
    assert planned(folder, config(episodes=21), AUDIT, TABLE) == {"audit_reward"}


def test_touch_accepts_an_outdated_record(folder):
    studies.snakemake(folder, config(episodes=21), AUDIT, "--touch")
    assert planned(folder, config(episodes=21), AUDIT) == set()
    assert {row["episodes"] for row in read_rows([folder / AUDIT])} == {20}


def test_delete_all_output_leaves_no_output(folder):
    studies.snakemake(folder, config(), "--delete-all-output")
    assert not [*folder.glob(f"{ROOT}/records/**/*.parquet"), *folder.glob(f"{ROOT}/tables/*")]
    assert (folder / "echo.jsonl").exists()


def test_the_dag_has_the_edges_that_the_rules_declare(folder):
    dot = studies.snakemake(folder, config(), TABLE, "--dag", "dot").stdout
    rule = dict(re.findall(r'(\d+)\[label = "(\w+)', dot))
    assert {(rule[one], rule[other]) for one, other in re.findall(r"(\d+) -> (\d+)", dot)} == {
        ("build_menus", "choose_task_baselines"),
        ("build_menus", "fit_task_tfidf"),
        ("build_menus", "table"),
        ("fit_task_tfidf", "table"),
        ("choose_task_baselines", "table"),
    }


def test_a_brief_run_has_a_line_for_each_job_and_the_result_as_it_arrives(tmp_path, folder):
    (tmp_path / "echo.jsonl").write_bytes((folder / "echo.jsonl").read_bytes())
    brief = {"FULLGROUP_BRIEF": "1"}
    said = studies.snakemake(tmp_path, config(), TABLE, env=brief).stdout
    jobs = re.findall(r"^(\d)/4  \d:\d\d:\d\d  (\w+)", said, re.M)
    assert [count for count, _ in jobs] == list("1234") and jobs[-1][1] == "table"
    assert re.search(r"Your tasks +mean_reward.*\n  best_fixed", said) and len(said.splitlines()) < 12
    assert "localrule table" in next(tmp_path.glob(".snakemake/log/*")).read_text()

    (tmp_path / "echo.jsonl").write_text("{")
    said = studies.snakemake(tmp_path, config(), TABLE, env=brief, check=False).stdout
    assert re.search(r"build_menus \w+ failed; see \S+\.log", said) and "failed: " in said
    assert "echo.jsonl" in said.partition("failed: ")[2]


def test_snakemakes_own_report_has_the_table(folder):
    studies.snakemake(folder, config(), TABLE, "--report", "theirs.html")
    assert '"table": "task_results"' in (folder / "theirs.html").read_text()


def test_set_threads_and_set_resources_reach_the_job(tmp_path, tiny_model):
    settings = {"models": {"m": {"source": str(tiny_model)}}, "dining": {"arms": {"a": {"model": "m"}}}}
    flags = ["--set-threads", "train_philosopher=1", "--set-resources", "train_philosopher:mem_mb=4321"]
    target = "results/demo/records/training/dining/a/seed0.parquet"
    said = studies.snakemake(tmp_path, settings, target, "--dry-run", *flags).stdout
    job = re.search(r"rule train_philosopher:\n(.+?)\n\n", said, re.S)[1]
    assert "mem_mb=4321" in job and "threads: 2" not in job and "cpus_per_task" not in job


INHERITING = """
include: {path!r}

use rule choose_task_baselines as mine with:
    output: choices="mine/{{task}}.parquet"
    log: "mine/{{task}}.log"
    benchmark: "mine/{{task}}.tsv"
"""
AS_MODULE = """
module study:
    snakefile: {path!r}
    config: config

use rule * from study

use rule choose_task_baselines from study with:
    log: "mine/{{task}}.log"
"""


@pytest.mark.parametrize(
    ("text", "target"), [(INHERITING, "mine/echo.parquet"), (AS_MODULE, CHOICES)], ids=["include", "module"]
)
def test_a_rule_inherits_from_ours(folder, text, target):
    expected = read_rows([folder / CHOICES])
    (folder / CHOICES).unlink()
    (folder / "Snakefile").write_text(text.format(path=str(studies.REPO / "workflow/Snakefile")))
    studies.snakemake(folder, config(), target, snakefile="Snakefile")
    assert read_rows([folder / target]) == expected
    assert (folder / "mine/echo.log").exists()


def test_a_file_that_reads_the_same_re_runs_only_its_reading(folder):
    def made():
        return [read_provenance(folder / path)["fingerprint"] for path in (menus, CHOICES)]

    menus, path = f"{ROOT}/records/menus/echo.parquet", folder / "echo.jsonl"
    before = made()
    path.write_bytes(path.read_bytes().replace(b"\n", b"\r\n"))
    studies.snakemake(folder, config(), CHOICES)
    assert [old == new for old, new in zip(before, made(), strict=True)] == [False, True]
    path.write_text(path.read_text().replace("0.5", "2"))
    studies.snakemake(folder, config(), CHOICES)
    assert {row["subset"] for row in read_rows([folder / CHOICES]) if row["arm"] == "best_fixed"} == {1}
    assert made()[1] != before[1]


def test_the_tables_of_a_removed_task_are_set_aside(folder):
    (folder / ROOT / "tables/my notes.md").write_text("mine")
    studies.snakemake(folder, config(tasks=False), AUDIT)
    assert [path.name for path in (folder / ROOT / "tables").iterdir()] == ["my notes.md"]
    assert (folder / ROOT / "outdated/tables/task_results.csv").exists()


def test_a_results_folder_may_start_with_a_hyphen(folder):
    studies.snakemake(folder, config() | {"folders": {"results": "-out"}}, "--until", "build_menus")
    assert Path(folder, "-out/small/records/menus/echo.parquet").exists()


def test_a_missing_key_stops_the_run_before_any_job(tmp_path):
    settings = endpoint_study("http://127.0.0.1:9")
    next(iter(settings["models"].values()))["endpoint"]["api_key_env"] = "FULLGROUP_NO_SUCH_KEY"
    done = studies.snakemake(tmp_path, settings, check=False)
    assert done.returncode and "FULLGROUP_NO_SUCH_KEY is not set" in done.stdout
    assert not list(tmp_path.glob("results/*/records"))
