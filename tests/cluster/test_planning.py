"""The workflow as Snakemake loads it. benchmarks/planning.py times the large dry run."""

import re
import shutil
import subprocess
import sys

import pytest

import studies
import tiny_study

pytestmark = pytest.mark.slow

AS_MODULES = """
for name in ("one", "two"):
    config[name] = {{"study": name, "dining": {{"audit": {{"philosophers": [3], "episodes": 20}}}}}}

module one:
    snakefile: {path!r}
    config: config["one"]

module two:
    snakefile: {path!r}
    config: config["two"]

use rule * from one as one_*
use rule * from two as two_*
"""


@pytest.mark.slow
def test_a_dry_run_of_2000_jobs_imports_no_torch(tmp_path):
    config = tiny_study.config("lab/model") | {"seeds": list(range(125))}
    said = studies.snakemake(tmp_path, config, "-n", env={"PYTHONPROFILEIMPORTTIME": "1"}).stdout
    assert int(re.search(r"^total +(\d+)", said, re.M)[1]) > 2000
    imported = set(re.findall(r"^import time:.*\| +(\w+)", said, re.M))
    assert "snakemake" in imported
    assert not imported & {"torch", "transformers", "vllm", "matplotlib", "duckdb"}


def test_two_studies_run_as_modules_from_a_folder_with_spaces(tmp_path):
    folder = tmp_path / "my lab's folder"
    shutil.copytree(studies.REPO / "workflow", folder / "the workflow")
    (folder / "Snakefile").write_text(AS_MODULES.format(path="the workflow/Snakefile"))
    records = [f"results/{name}/records/audit/paper.parquet" for name in ("one", "two")]
    command = [sys.executable, "-m", "snakemake", *records, "--cores", "2"]
    done = subprocess.run(command, cwd=folder, capture_output=True, text=True)
    assert done.returncode == 0, done.stderr
    assert all((folder / record).exists() for record in records)
    assert not list(folder.glob("results/*/work/*"))
