"""A study of release 8ea7aec, its cache and its packs stay current, unless the code's results change."""

import contextlib
import re
import shutil
import subprocess
from pathlib import Path

import pytest
import yaml

import release_study
import studies
from code_edits import NEGATED_LOSS, RENAMED_CONSTANT, SCALE_FREE, edited, make_versions
from fullgroup.errors import UserError
from fullgroup.pipeline.claims import require_claim
from fullgroup.pipeline.restored import restore_pack
from fullgroup.pipeline.specs import arms
from fullgroup.pipeline.status import standings
from fullgroup.store.records import read_provenance, read_rows
from fullgroup.tasks import build
from fullgroup.training.settings import ExportSettings

ROOT, BASE = Path("results/tiny"), "/tmp/study/model"
ANALYSIS = {"table", "figure", "report"}
SERVING = {"export_adapter", "picked_adapter", "fit_task_tfidf", "pick_best", "cluster_menus"}
"""That release set nothing by dev, did not save `tfidf`, and had no groups for its intervals."""


@pytest.fixture(scope="module")
def upgraded(tmp_path_factory):
    with contextlib.chdir(release_study.unpack(tmp_path_factory.mktemp("upgraded"), "release2")):
        release_study.read_again(studies.plan(yaml.safe_load(Path("study.yaml").read_text())))
        return Path.cwd()


@pytest.fixture
def config(upgraded, tmp_path, monkeypatch):
    """An adapter names its base model's folder, so the plans of this process take the study as unmoved."""
    monkeypatch.chdir(shutil.copytree(upgraded, tmp_path / "study"))
    monkeypatch.setattr(arms, "ExportSettings", lambda **keys: ExportSettings(**keys | {"base": BASE}))
    return yaml.safe_load(Path("study.yaml").read_text())


def left(config):
    return [standing.job for standing in standings(studies.plan(config)) if standing.state != "finished"]


def trained(config):
    return {job.tags["arm"] for job in left(config) if job.rule.startswith("train_")}


def test_its_study_is_current(config):
    assert {job.rule for job in left(config)} <= ANALYSIS | SERVING


@pytest.mark.slow
def test_snakemake_only_tells_its_adapters_where_their_base_has_moved(config):
    planned = set(re.findall(r"rule (\w+):", studies.snakemake(".", config, "--dry-run").stdout))
    assert planned - ANALYSIS == SERVING | {"play_mixed_tables", "all"}


def test_its_pack_restores_whole(config):
    assert not restore_elsewhere(config).unmatched
    assert {job.rule for job in left(config) if job.loads_weights} == set()


def restore_elsewhere(config):
    shutil.move(ROOT / "pack", "pack")
    shutil.rmtree(ROOT)
    return restore_pack(studies.plan(config), Path("pack"))


@pytest.mark.parametrize("is_same", [True, False])
def test_restored_records_stand_only_if_todays_reader_gives_what_they_had(config, monkeypatch, is_same):
    restore_elsewhere(config)
    (reading,) = [job for job in left(config) if job.rule == "build_menus" and job.settings["task"] == "echo"]
    if not is_same:
        swapped = {"train": "train", "dev": "test", "test": "dev"}
        monkeypatch.setattr(build, "assign_splits", lambda menus, *_: {m.id: swapped[m.split] for m in menus})
    studies.run_here(studies.plan(config), reading.name)
    with contextlib.nullcontext() if is_same else pytest.raises(UserError, match="comes out differently"):
        require_claim(reading)
    assert ("fgpo" in trained(config)) != is_same and "selector" not in trained(config)
    unmatched = restore_pack(studies.plan(config), Path("pack")).unmatched
    assert ("records/training/tasks/fgpo/seed0.parquet" in unmatched) != is_same


def test_its_cached_answers_are_hit(config, monkeypatch):
    monkeypatch.setattr("transformers.AutoModelForCausalLM.from_pretrained", None)
    plan = studies.plan(config)
    for rule in (
        "enumerate_outcomes",
        "answer_choices",
        "sweep_selector",
        "evaluate_selector",
        "sweep_policy",
    ):
        job = next(job for job in plan.behind(plan.targets) if job.rule == rule)
        before = read_rows([job.name])
        Path(job.name).unlink()
        studies.run_here(plan, job.name)
        assert [row["subset"] for row in read_rows([job.name])] == [row["subset"] for row in before]


@pytest.mark.parametrize("edit", [NEGATED_LOSS, SCALE_FREE])
def test_an_edit_that_changes_results_takes_none_of_its_runs(config, tmp_path_factory, edit):
    with edited(tmp_path_factory.mktemp("code"), edit):
        assert {"fgpo", "selector"} <= trained(config)
        unmatched = restore_pack(studies.plan(config), ROOT / "pack", dry_run=True).unmatched
    assert "records/training/tasks/fgpo/seed0.parquet" in unmatched


def test_a_harmless_edit_keeps_it_current_and_a_raised_version_outdates_that_part(config, tmp_path_factory):
    with edited(tmp_path_factory.mktemp("code"), RENAMED_CONSTANT):
        make_versions()
        assert {job.rule for job in left(config)} <= ANALYSIS | SERVING
        make_versions("objective.dpo")
        assert trained(config) == {"dpo"}


def test_another_default_cost_weight_re_runs_the_tasks_with_costs(config, monkeypatch):
    monkeypatch.setattr("fullgroup.config.tasks.Task.weight", 0.5)
    assert [job.settings["task"] for job in left(config) if job.rule == "build_menus"] == ["costs"]


@pytest.mark.parametrize("loss", ["missing", "cut"])
@pytest.mark.parametrize(
    ("folder", "rule"),
    [("adapters/fgpo/seed0", "export_adapter"), ("checkpoints/fgpo/seed0/step-2", "train_policy")],
)
def test_a_folder_that_lost_its_weights_is_not_finished(config, folder, rule, loss):
    def is_left():
        return any(job.rule == rule and job.tags["arm"] == "fgpo" for job in left(config))

    shutil.rmtree(adapter := ROOT / "adapters/fgpo/seed0")
    studies.run_here(studies.plan(config), adapter.as_posix())
    assert not is_left()
    weights = ROOT / folder / "adapter_model.safetensors"
    weights.unlink() if loss == "missing" else weights.write_bytes(weights.read_bytes()[:-10])
    assert is_left()


def test_a_new_record_names_the_version_and_the_commit(config):
    (record := ROOT / "records/audit/paper.parquet").unlink()
    studies.run_here(studies.plan(config), record.as_posix())
    head = subprocess.run(["git", "-C", studies.REPO, "rev-parse", "HEAD"], capture_output=True, text=True)
    made = read_provenance(record)
    assert made["version"] != "0.1.0" and made.get("commit", "") == head.stdout.strip()


@pytest.mark.parametrize("name", ["cpu", "tasks", "estimators", "dining", "config"])
def test_the_published_packs_restore_whole(tmp_path, monkeypatch, name):
    monkeypatch.chdir(tmp_path)
    plan = studies.plan(yaml.safe_load((studies.REPO / f"config/{name}.yaml").read_text()))
    restored = restore_pack(plan, studies.REPO / "published" / plan.config.study, dry_run=True)
    assert restored.matching > 20 and not restored.unmatched
