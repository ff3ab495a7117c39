import pytest
import yaml

import studies
from fullgroup.cli.main import main
from fullgroup.locations import SHIPPED
from fullgroup.store.records import read_rows


def contents(folder):
    return {
        path.relative_to(folder).as_posix(): path.read_bytes() for path in folder.rglob("*") if path.is_file()
    }


def test_an_editable_install_uses_the_checkout():
    assert SHIPPED == studies.REPO


@pytest.mark.parametrize("example", ["labels", "costs", "logs", "tools", "sequences"])
def test_an_example_is_a_starting_point_whose_data_load(tmp_path, monkeypatch, example):
    assert main(["init", str(tmp_path), "--example", example]) == 0
    monkeypatch.chdir(tmp_path)
    plan = studies.plan(yaml.safe_load((tmp_path / "config/config.yaml").read_text()))
    reading = [job.name for job in plan.jobs.values() if job.rule in ("build_menus", "run_tool")]
    studies.run_here(plan, *reading)
    assert plan.config.study == example and len(read_rows(reading)) >= 160


def test_a_second_init_restores_missing_files_and_keeps_edited_ones(tmp_path, capsys):
    folder = tmp_path / "new" / "my study"
    assert main(["init", str(folder)]) == 0
    first = contents(folder)
    assert {"Snakefile", "config/config.yaml", "profiles/default/config.yaml"} <= set(first)
    (folder / "config/config.yaml").write_text("mine")
    (folder / "Snakefile").unlink()
    assert main(["init", str(folder)]) == 0
    assert contents(folder) == first | {"config/config.yaml": b"mine"}
    assert f"Kept your {folder / 'config/config.yaml'}" in capsys.readouterr().out


@pytest.mark.parametrize(
    ("name", "message"), [("study", "cannot write"), ("study/workflow/Snakefile", "of its own")]
)
def test_a_place_that_is_taken_is_left_alone(tmp_path, capsys, name, message):
    (tmp_path / name).parent.mkdir(parents=True, exist_ok=True)
    (tmp_path / name).write_text("mine")
    assert main(["init", str(tmp_path / "study")]) == 1
    assert message in capsys.readouterr().err
    assert contents(tmp_path) == {name: b"mine"}
