"""A study moves to another folder as its pack, and goes on without repeating model work."""

import contextlib
import shutil
import subprocess
import sys
from pathlib import Path

import pytest

import generated_study
import studies
import tiny_study
from fullgroup.pipeline.restored import restore_pack


@pytest.fixture
def moved(generated_folder, tmp_path, monkeypatch):
    """Restores the pack in a fresh folder. Gives the (rule, arm) that an edited config would run."""
    folder, plan = generated_folder
    monkeypatch.chdir(tmp_path)
    config = generated_study.with_everything(generated_study.config())

    def to_run(edit):
        edit(config)
        restored = restore_pack(studies.plan(config), folder / plan.root / "pack")
        after, found = studies.plan(config), {}
        pending = [*after.targets, f"{after.root}/pack/pack.json"]
        while pending:
            job = after.job(pending.pop())
            if job.name not in found:
                found[job.name] = job
                pending += [*job.after, *(path for paths in job.inputs.values() for path in paths)]
        cheap = ("table", "figure", "report", "pack", "restore_record", "export_adapter")
        return {(job.rule, job.tags.get("arm")) for job in found.values() if job.rule not in cheap}, restored

    return to_run


def test_an_unchanged_study_only_copies(moved):
    work, restored = moved(lambda config: None)
    assert work == set() and restored.matching > 100 and not restored.unmatched


def test_a_new_arm_trains_on_the_restored_outcomes(moved):
    work, restored = moved(lambda config: config["selection"]["arms"].update(new={"learning_rate": 0.1}))
    assert {arm for _, arm in work} == {"new", None}
    assert ("build_questions", None) in work and ("enumerate_outcomes", None) not in work
    assert all("outcomes/chosen" in path for path in restored.unmatched) and restored.unmatched


def test_a_test_that_needs_adapters_trains_that_run_again_with_all_that_follows(moved):
    work, _ = moved(
        lambda config: config["dining"]["arms"]["joe"]["evaluation"].update(modes=["menu", "free"])
    )
    stages = {"train_philosopher", "sweep_philosopher", "select_checkpoint", "evaluate_philosopher"}
    assert {(rule, arm) for rule, arm in work if arm} == {(rule, "joe") for rule in stages}


def test_a_changed_setting_is_not_restored(moved):
    work, restored = moved(lambda config: config["dining"]["reward"].update(paper={"fairness": 0.5}))
    assert {arm for _, arm in work} == {"joe", None}
    assert "records/audit/paper.parquet" in restored.unmatched


@pytest.mark.slow
def test_a_real_study_moves_and_goes_on(tiny_model, tmp_path):
    first, second, third = (tmp_path / name for name in ("first", "second", "third"))
    config, table = tiny_study.config(tiny_model, ["selection"]), "results/tiny/tables/selection_accuracy.csv"
    first.mkdir()
    with contextlib.chdir(first):
        studies.run_here(studies.plan(config), "results/tiny/pack/pack.json", table)

    shutil.copytree(first / "results/tiny/pack", second / "results/tiny/pack")
    studies.snakemake(second, config, "restore")
    assert (second / "results/tiny/records/checkpoints/fgpo/seed0.parquet").exists()
    assert "1 of 1 steps" in studies.snakemake(second, config, table).stdout
    assert (second / table).read_bytes() == (first / table).read_bytes()

    third.mkdir()
    shutil.copy(second / "study.yaml", third)
    command = [Path(sys.executable).with_name("fullgroup"), "restore", first / "results/tiny/pack"]
    subprocess.run([*command, "--configfile", "study.yaml"], cwd=third, check=True)
    assert (third / "results/tiny/records/checkpoints/fgpo/seed0.parquet").exists()
    config["selection"]["arms"]["grpo"]["group_size"] = 2
    studies.snakemake(third, config, table, "pack")
    assert [path.name for path in (third / "results/tiny/checkpoints").iterdir()] == ["grpo"]
    assert not (third / "results/tiny/logs/enumerate_outcomes").exists()
    assert "Nothing to be done" in studies.snakemake(third, config, table, "pack").stdout
