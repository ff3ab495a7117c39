"""fullgroup as users get it. Only third-party packages are borrowed from the test's own environment."""

import csv
import os
import re
import shutil
import subprocess
import sys
import sysconfig
import zipfile
from pathlib import Path

import pytest
import yaml

import studies

pytestmark = pytest.mark.slow

SHIPPED = ("workflow", "config", "profiles", "resources", "examples")
OFFLINE = ("--no-deps", "--no-index", "--no-build-isolation", "--no-cache-dir")
MODULE = """\
from fullgroup.locations import SHIPPED

configfile: "config/config.yaml"

module fullgroup:
    snakefile: SHIPPED / "workflow" / "Snakefile"
    config: config

use rule * from fullgroup as fullgroup_*

rule mine:
    default_target: True
    input: "results/demo/tables/task_results.csv"
    output: "mine.csv"
    shell: "cp {input} {output}"
"""


def run(*command, cwd, check=True):
    env = {name: value for name, value in os.environ.items() if name != "PYTHONPATH"}
    done = subprocess.run(
        command, cwd=cwd, env=env, text=True, stdout=subprocess.PIPE, stderr=subprocess.STDOUT
    )
    assert not check or done.returncode == 0, done.stdout[-6000:]
    return done.stdout


@pytest.fixture(scope="module")
def source(tmp_path_factory):
    """A repository of the working tree's files, with a model downloaded into it."""
    folder = tmp_path_factory.mktemp("source")
    for name in ("src", *SHIPPED):
        shutil.copytree(studies.REPO / name, folder / name, ignore=skipped)
    for name in ("pyproject.toml", "hatch.toml", "code.lock", "README.md", ".gitignore"):
        shutil.copy(studies.REPO / name, folder)
    (folder / "resources/models").mkdir()
    (folder / "resources/models/weights.bin").write_text("large")
    run("git", "init", "-q", cwd=folder)
    run("git", "add", ".", cwd=folder)
    run(
        "git",
        "-c",
        "user.name=test",
        "-c",
        "user.email=test@example.org",
        "commit",
        "-qm",
        "Test",
        cwd=folder,
    )
    return folder


def skipped(folder, names):
    return ["__pycache__", *(["models", "downloads"] if Path(folder) == studies.REPO / "resources" else [])]


@pytest.fixture(scope="module")
def wheel(source):
    run(sys.executable, "-m", "pip", "wheel", *OFFLINE, "-w", "dist", ".", cwd=source)
    return next((source / "dist").glob("*.whl"))


def installed_study(folder, requirement, tiny_model, arms, **more):
    """Installs into a new environment, and returns its Python and a study that it laid out."""
    home, study = folder / "my env", folder / "my study"
    run(sys.executable, "-m", "venv", "--without-pip", home, cwd=folder)
    packages = Path(sysconfig.get_path("purelib", "venv", {"base": str(home)}))
    (packages / "borrowed.pth").write_text(sysconfig.get_path("purelib"))
    python = home / "bin/python"
    run(python, "-m", "pip", "install", *OFFLINE, "--ignore-installed", requirement, cwd=folder)
    shipped = run(python, "-c", "from fullgroup.locations import SHIPPED; print(SHIPPED)", cwd=folder)
    assert Path(shipped.strip()).is_relative_to(home.resolve())
    run(home / "bin/fullgroup", "init", study, cwd=folder)
    # The default config plans as it is, with the starter corpus that the package carries.
    assert "build_questions" in run(python, "-m", "snakemake", "-n", cwd=study)

    config = yaml.safe_load((study / "examples/retrievers/config.yaml").read_text())
    task = config["tasks"]["retrievers"] | {"dev": 0.04, "test": 0.04, "arms": arms}
    small = {"models": {"smol": {"source": str(tiny_model)}}, "tasks": {"retrievers": task}}
    (study / "config/config.yaml").write_text(yaml.safe_dump(small | more))
    return python, study


def methods(table):
    with table.open() as handle:
        return {row["method"] for row in csv.DictReader(handle)}


def test_the_wheel_has_the_workflow_and_no_downloads(source, wheel):
    names = set(zipfile.ZipFile(wheel).namelist())
    tracked = run("git", "ls-files", *SHIPPED, "code.lock", cwd=source).splitlines()
    wanted = {f"fullgroup/shipped/{name}" for name in tracked}
    assert {name for name in names if name.startswith("fullgroup/shipped/")} == wanted
    assert "fullgroup/shipped/workflow/Snakefile" in names and not any(
        "weights.bin" in name for name in names
    )


def test_from_a_wheel_plain_snakemake_makes_tables(tmp_path, wheel, tiny_model):
    """With the objective and the table that the docs show."""
    own = {"steps": 2, "objective": "ideas:cautious", "objective_settings": {"aversion": 0.5}}
    arms = {"router": own, "other": {"policy": "head", "steps": 2, "train_questions": 8}}
    python, study = installed_study(tmp_path, wheel, tiny_model, arms, tables={"mine": "mine.sql"})
    code = dict(
        re.findall(r"```(python|sql)\n(.*?)```", (studies.REPO / "docs/extending.md").read_text(), re.DOTALL)
    )
    (study / "ideas.py").write_text(code["python"])
    (study / "mine.sql").write_text(code["sql"])
    run(python, "-m", "snakemake", cwd=study)
    assert methods(study / "results/demo/tables/task_results.csv") >= {"router", "best_fixed", "oracle"}
    assert methods(study / "results/demo/tables/mine.csv") >= {"router", "other", "oracle"}
    page = (study / "results/demo/report.html").read_text()
    assert "ideas:cautious; aversion 0.5" in page and "picks a best candidate" in page

    (study / "ideas.py").write_text(code["python"].replace("** 2", "** 4"))
    due = run(python, "-m", "snakemake", "-n", cwd=study)
    assert set(re.findall(r"output: \S+/records/training/tasks/(\w+)", due)) == {"router"}


def test_from_a_git_url_the_workflow_runs_as_a_module(tmp_path, source, tiny_model):
    """With baselines only: training from an installed package is the wheel's test."""
    python, study = installed_study(tmp_path, f"git+{source.as_uri()}", tiny_model, {})
    (study / "Snakefile").write_text(MODULE)
    assert "fullgroup_build_menus" in run(python, "-m", "snakemake", cwd=study)
    assert methods(study / "mine.csv") == {"random", "best_fixed", "tfidf", "oracle"}


def test_the_only_lints_are_those_that_the_docs_explain(source):
    report = run(sys.executable, "-m", "snakemake", "--lint", cwd=source, check=False)
    assert set(re.findall(r"^\s+\* (.+?):?$", report, re.MULTILINE)) == {
        "Specify a conda environment or container for each rule.",
        "Mixed rules and functions in same snakefile.",
    }
