import os
from pathlib import Path

import pytest

import generated_study
import studies


@pytest.fixture(scope="session")
def generated_folder(tmp_path_factory):
    """A study with every kind of arm, its generated records, all its tables, and its pack."""
    folder, before = tmp_path_factory.mktemp("generated"), Path.cwd()
    os.chdir(folder)
    try:
        plan = studies.plan(generated_study.with_everything(generated_study.config()))
        generated_study.generate(plan)
        studies.run_here(plan, *(job.name for job in plan.jobs.values() if job.rule in ("table", "pack")))
    finally:
        os.chdir(before)
    return folder, plan


@pytest.fixture
def generated(generated_folder, monkeypatch):
    folder, plan = generated_folder
    monkeypatch.chdir(folder)
    return plan
