import pytest
import yaml

import studies
from fullgroup.cli.main import main
from fullgroup.locations import SHIPPED
from fullgroup.store.records import read_rows
from task_files import save


def contents(folder):
    return {
        path.relative_to(folder).as_posix(): path.read_bytes() for path in folder.rglob("*") if path.is_file()
    }


def test_an_editable_install_uses_the_checkout():
    assert SHIPPED == studies.REPO


@pytest.mark.parametrize("example", ["labels", "costs", "logs", "tools", "many_tools", "sequences"])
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


def from_file(folder, header, *flags, name="My tickets.csv", text="where is my parcel"):
    cells = {"t": lambda n: f"{text} {'abcdefghijkl'[n]}", "l": lambda n: ("no", "yes")[n % 2], "n": str}
    rows = [[cells[kind](n) for kind in header.values()] for n in range(12)]
    status = main(["init", str(folder / "study"), "--from", save(folder / name, [header, *rows]), *flags])
    return status or yaml.safe_load((folder / "study/config/config.yaml").read_text())


@pytest.mark.parametrize(
    ("header", "flags", "columns"),
    [
        ({"id": "n", "Text": "t", "Intent": "l", "vip": "l"}, [], {"prompt": "Text", "label": "Intent"}),
        ({"on": "l", "n": "n", "a: {b} #": "t"}, [], {"prompt": "a: {b} #", "label": "on"}),
        ({"a": "t", "b": "l", "c": "l"}, ["--label-column", "C"], {"prompt": "a", "label": "c"}),
        ({"a": "t", "1": "n", "2": "n"}, ["--reward-columns", "1", "2"], {"prompt": "a", "menu": ["1", "2"]}),
    ],
)
def test_a_users_file_becomes_a_study(tmp_path, monkeypatch, header, flags, columns):
    config = from_file(tmp_path, header, *flags)
    monkeypatch.chdir(tmp_path / "study")
    plan, task = studies.plan(config), config["tasks"]["My_tickets"]
    assert task["columns"] == columns
    assert [(arm.policy, bool(arm.tune_epochs)) for _, _, arm in plan.config.arms()] == [
        ("head", False),
        ("head", True),
    ]
    studies.run_here(plan, menus := plan.record("menus", "My_tickets"))
    assert len(read_rows([menus])) == 12 and "results/My_tickets/best/My_tickets" in plan.targets


@pytest.mark.parametrize(
    ("header", "flags", "cause"),
    [
        ({"a": "t", "b": "t", "label": "l"}, [], "one of 'a', 'b' with --prompt-column"),
        ({"text": "t", "intent": "l", "topic": "l"}, [], "one of 'intent', 'topic' with --label-column"),
        ({"text": "t", "label": "l"}, ["--label-column", "x"], "there is no column 'x'"),
        ({"where is it": "t", "yes": "l"}, [], "--header"),
    ],
)
def test_where_it_cannot_tell_the_columns_it_names_the_flag(tmp_path, capsys, header, flags, cause):
    assert from_file(tmp_path, header, *flags) == 1
    assert cause in capsys.readouterr().err and not (tmp_path / "study").exists()


@pytest.mark.parametrize(
    "text", ["where is my parcel", "wo ist der Brief", "где посылка", "donde esta el pedido"]
)
def test_the_encoder_fits_the_language_and_another_config_is_kept(tmp_path, capsys, text):
    config = from_file(tmp_path, {"text": "t", "label": "l"}, text=text)
    assert ("multilingual" in config["models"]["encoder"]["source"]) == ("parcel" not in text)
    assert from_file(tmp_path, {"text": "t", "label": "l"}, name="other.csv") == 1
    assert "use another folder" in capsys.readouterr().err
