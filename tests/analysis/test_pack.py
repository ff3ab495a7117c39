"""A pack gives a reviewer the same tables, and says what is wrong with it."""

import json
import shutil
from pathlib import Path

import pytest

import studies
from fullgroup.errors import UserError
from fullgroup.pipeline.job import load_script
from fullgroup.store import records


@pytest.fixture
def original(generated_folder):
    folder, plan = generated_folder
    return folder / plan.root


@pytest.fixture
def pack(original, tmp_path, monkeypatch):
    """In a fresh folder, which has neither the user's task nor the code of the user's reward."""
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr("fullgroup.dining.rewards.load_object", None)
    return shutil.copytree(original / "pack", Path("received"))


def test_every_table_is_the_same_to_the_byte(pack, original):
    plan = studies.plan({"records": str(pack)})
    assert {job.rule for job in plan.jobs.values()} == {"table", "figure", "report"}
    tables = [Path(path) for path in plan.targets if "/tables/" in path]
    studies.run_here(plan, *map(str, tables))
    assert {path.parent for path in tables} == {Path("results/generated-records/tables")}
    assert {path.name: path.read_bytes() for path in tables} == {
        path.name: path.read_bytes() for path in (original / "tables").iterdir()
    }


def test_snakemake_builds_one_table_with_no_model_library(pack, original, tmp_path):
    for library in ("torch", "transformers", "peft", "trl", "Bio", "openai", "huggingface_hub", "datasets"):
        (tmp_path / "absent" / library).mkdir(parents=True)
        (tmp_path / "absent" / library / "__init__.py").write_text("raise ImportError('not installed')")
    target = "results/generated-records/tables/dining_tests.csv"
    done = studies.snakemake(
        tmp_path, {"records": str(pack)}, target, env={"PYTHONPATH": str(tmp_path / "absent")}
    )
    assert "1 of 1 steps" in done.stdout
    assert Path(target).read_bytes() == (original / "tables/dining_tests.csv").read_bytes()


def test_a_pack_holds_no_sequences_or_prompts(pack):
    assert not {"questions", "references", "evidence", "menus"} & {
        p.name for p in (pack / "records").iterdir()
    }


def test_only_a_tasks_test_choices_lose_their_probabilities(pack, original):
    dropped = set()
    for path in pack.glob("records/choices/**/*.parquet"):
        place = path.relative_to(pack)
        packed, whole = records.read_record(path), records.read_record(original / place)
        odds = ["probabilities", "mass"]
        assert packed.drop_columns(odds) == whole.drop_columns(odds)
        if packed["probabilities"].null_count > whole["probabilities"].null_count:
            dropped.add(place.parts[2:4])
    assert dropped == {("tasks", "test")}


def test_every_missing_or_damaged_record_is_named(pack):
    gone, damaged = sorted(pack.glob("records/checkpoints/ada/*"))
    gone.unlink()
    damaged.write_bytes(damaged.read_bytes()[:-1])
    with pytest.raises(UserError) as refusal:
        studies.plan({"records": str(pack)})
    assert f"{gone} is missing" in str(refusal.value) and f"{damaged} is damaged" in str(refusal.value)


@pytest.mark.parametrize(
    ("edit", "message"),
    [
        (lambda manifest: json.dumps(manifest | {"format": 2}), "has format 2.*upgrade fullgroup"),
        (
            lambda manifest: json.dumps(manifest | {"records": manifest["records"][1:]}),
            "damaged or was edited",
        ),
        (lambda manifest: json.dumps(manifest)[:-9], "pack.json is damaged"),
    ],
)
def test_a_bad_manifest_is_named(pack, edit, message):
    (pack / "pack.json").write_text(edit(json.loads((pack / "pack.json").read_text())))
    with pytest.raises(UserError, match=message):
        studies.plan({"records": str(pack)})


def test_a_record_of_a_newer_format_is_named(pack, monkeypatch):
    monkeypatch.setattr(records, "FORMAT_VERSION", 0)
    with pytest.raises(UserError, match="received/records/leakage/first.parquet has format 1"):
        studies.run_here(studies.plan({"records": str(pack)}), "results/generated-records/tables/leakage.csv")


def test_a_studys_folder_is_told_from_its_pack(original):
    with pytest.raises(UserError, match="is not a pack.*did you mean .*generated/pack"):
        studies.plan({"records": str(original)})


def test_records_of_other_settings_are_not_packed(generated):
    config = generated.config.model_dump(mode="json", exclude_unset=True) | {"seeds": [0]}
    before = Path(generated.root, "pack/pack.json").read_bytes()
    job = studies.plan(config).job(f"{generated.root}/pack/pack.json")
    with pytest.raises(UserError, match="was made with other settings or code"):
        load_script(job.script)(job)
    assert Path(generated.root, "pack/pack.json").read_bytes() == before
