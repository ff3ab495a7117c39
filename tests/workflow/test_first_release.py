"""What the first release made and shipped, under today's code."""

import csv
import re
import shutil
from pathlib import Path

import pytest
import yaml
from snakemake.utils import update_config

import release_study
import studies
from fullgroup.pipeline.restored import restore_pack
from fullgroup.pipeline.status import standings
from fullgroup.store.records import read_rows

ROOT = Path("results/tiny")
# The bootstrap's standard error was drawn at random, and is now exact.
DRAWN = re.compile(r"_low|_high|p_value|p_holm")


@pytest.fixture
def config(tmp_path, monkeypatch):
    monkeypatch.chdir(release_study.unpack(tmp_path))
    config = yaml.safe_load(Path("study.yaml").read_text())
    release_study.read_again(studies.plan(config))
    return config


def left(plan):
    return {standing.job.rule for standing in standings(plan) if standing.state != "finished"}


def figures(path, columns):
    with path.open() as file:
        return [
            {
                key: re.sub(r"\d\.\d{13,}", lambda found: f"{float(found[0]):.12g}", value)
                for key, value in row.items()
                if not DRAWN.search(key) and key in columns
            }
            for row in csv.DictReader(file)
            if "tfidf" not in (row.get("method"), row.get("against"))
        ]


@pytest.mark.parametrize("names", ["config", "cpu cpu_tuning", "paper closed"])
def test_its_configs_plan(names):
    config = {}
    for name in names.split():
        update_config(config, yaml.safe_load((release_study.CONFIGS / f"{name}.yaml").read_text()))
    assert {"train_selector", "train_philosopher", "report"} <= {
        j.rule for j in studies.plan(config).jobs.values()
    }


@pytest.mark.parametrize("packed", [False, True])
def test_its_results_and_its_pack_give_the_same_tables_with_no_model_call(config, packed):
    released = shutil.move(ROOT / "tables", "released")
    plan = studies.plan({"records": str(ROOT / "pack")} if packed else config)
    assert left(plan) <= {
        "table",
        "figure",
        "report",
        "export_adapter",
        "fit_tfidf",
        "fit_task_tfidf",
        "pick_best",
    }
    shutil.rmtree("model")
    for table in Path(released).glob("*.csv"):
        studies.run_here(plan, rebuilt := f"{plan.root}/tables/{table.name}")
        columns = table.read_text().partition("\n")[0].strip().split(",")
        assert figures(Path(rebuilt), columns) == figures(table, columns), table.name


def test_its_records_are_outdated_under_another_config(config):
    config["tasks"]["echo"]["arms"]["policy"]["learning_rate"] = 0.5
    assert "train_policy" in left(studies.plan(config)) and "train_selector" not in left(studies.plan(config))


@pytest.mark.parametrize("cached", [True, False])
def test_its_cached_answers_are_hit_and_its_checkpoints_load(config, monkeypatch, cached):
    plan, rules = studies.plan(config), ["sweep_selector", "sweep_policy"]
    if cached:
        monkeypatch.setattr("transformers.AutoModelForCausalLM.from_pretrained", None)
    else:
        shutil.rmtree(ROOT / "cache")
    rules += (
        ["enumerate_outcomes", "answer_choices"]
        if cached
        else ["evaluate_selector", "evaluate_policy", "evaluate_philosopher"]
    )
    for job in (job for job in plan.jobs.values() if job.rule in rules):
        before = read_rows([job.name])
        Path(job.name).unlink()
        studies.run_here(plan, job.name)
        ways = {row.get("decoding") for row in before}
        after = [row for row in read_rows([job.name]) if row.get("decoding") in ways]
        for old, new in zip(before, after, strict=True):
            assert all(
                new[key] == pytest.approx(value, abs=1e-5) for key, value in old.items() if value is not None
            )


def test_snakemake_exports_its_adapters_and_trains_a_deleted_run_again(config):
    def planned():
        return set(re.findall(r"rule (\w+):", studies.snakemake(".", config, "--dry-run").stdout))

    assert planned() == {
        "fit_tfidf",
        "fit_task_tfidf",
        "export_adapter",
        "pick_best",
        "table",
        "figure",
        "report",
        "all",
    }
    (ROOT / "records/training/tasks/policy/seed0.parquet").unlink()
    shutil.rmtree(ROOT / "checkpoints/policy")
    assert {"train_policy", "evaluate_policy"} <= planned()


def test_a_restored_run_has_no_adapter_to_export(config):
    shutil.move(ROOT / "pack", "pack")
    shutil.rmtree(ROOT)
    assert not restore_pack(studies.plan(config), Path("pack")).unmatched
    done = studies.snakemake(".", config, f"{ROOT}/adapters/fgpo/seed0", "--dry-run", check=False)
    assert done.returncode and "was restored from a pack" in done.stdout


def test_the_releases_study_restores_whole(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    plan = studies.plan(yaml.safe_load((release_study.CONFIGS / "cpu.yaml").read_text()))
    restored = restore_pack(plan, release_study.published_pack(tmp_path), dry_run=True)
    assert restored.matching > 100 and not restored.unmatched
