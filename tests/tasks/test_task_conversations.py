"""TRL's conversational format in a task's file, as `datasets` and pandas write it."""

import json

import datasets
import pandas as pd
import pytest
import yaml

from fullgroup.config.tasks import Task
from fullgroup.store.records import write_record
from fullgroup.tasks.build import menu_rows, reward_rows, split_menus
from fullgroup.tasks.loading import load_menus
from fullgroup.tasks.menus import read_menus


def tool(name, **properties):
    parameters = {"type": "object", "properties": properties, "required": list(properties)}
    return {"type": "function", "function": {"name": name, "parameters": parameters}}


def exchange(name, **arguments):
    call = {"type": "function", "function": {"name": name, "arguments": arguments}}
    return [
        {"role": "user", "content": 'It\'s "007",\nno?'},
        {"role": "assistant", "content": "", "tool_calls": [call]},
        {"role": "tool", "content": "2", "name": name},
    ]


OPENED = [{"role": "user", "content": "no"}, {"role": "assistant", "content": "The answer is"}]
ROWS = [
    {"prompt": exchange("add", a=1), "tools": [tool("add", a={"type": "integer", "minimum": 0})]},
    {
        "prompt": exchange("find", city="Köln"),
        "tools": [tool("find", city={"type": "string"}), tool("x", a={"type": "null"})],
    },
    {"prompt": OPENED, "chat_template_kwargs": {"enable_thinking": False}, "candidates": [" a", " b"]},
]
ROWS = [
    {"tools": None, "chat_template_kwargs": None, "candidates": ["a", "b"], "rewards": [1.0, -0.5]} | row
    for row in ROWS
]


def with_datasets(method, **options):
    return lambda path: getattr(datasets.Dataset.from_list(ROWS, **options), method)(path)


def parquet_to_csv(path):
    pd.DataFrame(ROWS).to_parquet(path)
    pd.read_parquet(path).to_csv(path)


WRITERS = {
    **{f"datasets {method}": with_datasets(method) for method in ("to_json", "to_parquet", "to_csv")},
    **{
        f"as JSON {m}": with_datasets(m, on_mixed_types="use_json")
        for m in ("to_json", "to_parquet", "to_csv")
    },
    "pandas to_json": lambda path: pd.DataFrame(ROWS).to_json(path, orient="records", lines=True),
    "pandas to_csv": lambda path: pd.DataFrame(ROWS).to_csv(path),
    "cells of JSON": lambda path: pd.DataFrame(ROWS).map(json.dumps).replace("null", "").to_csv(path),
    "Parquet to CSV": parquet_to_csv,
    "YAML": lambda path: path.write_text(yaml.safe_dump(ROWS)),
}


def as_text(rows):
    """Tells 1 from 1.0, and false from 0, as a chat template does."""
    return sorted(json.dumps({key: row.get(key) for key in ROWS[0]}, sort_keys=True) for row in rows)


@pytest.mark.parametrize("writer", WRITERS)
def test_every_way_of_saving_gives_training_the_same_rows(tmp_path, writer):
    WRITERS[writer](path := tmp_path / "task")
    task = Task(path="task")
    menus, splits = split_menus(load_menus(path, task), task)
    write_record(tmp_path / "menus", "menus", menu_rows("t", menus, splits), {})
    write_record(tmp_path / "rewards", "rewards", reward_rows("t", menus, splits, has_costs=False), {})
    rows = read_menus(tmp_path / "menus", "train", "dev", "test", rewards=tmp_path / "rewards")
    assert as_text(rows) == as_text(ROWS)


def load(folder, *rows, **settings):
    (folder / "a").write_text(
        "\n".join(json.dumps({"candidates": ["a", "b"], "rewards": [0, 1]} | r) for r in rows)
    )
    return load_menus(folder / "a", Task(path="a", **settings))


def test_content_parts_give_the_prompt_and_the_id_of_their_text(tmp_path):
    parts = [{"type": "text", "text": "one ", "image": None}, {"type": "text", "text": "two"}]
    [menu] = load(tmp_path, {"prompt": [{"content": parts, "role": "User"}]})
    assert [menu] == load(tmp_path, {"prompt": "one two"})
    assert json.dumps(menu.prompt) == '[{"role": "user", "content": "one two"}]'


def test_a_text_that_holds_json_stays_a_text(tmp_path):
    text = '[{"name": "Ada", "role": "engineer"}]'
    assert load(tmp_path, {"prompt": text}, chat=False)[0].prompt == text


def test_rows_with_other_tools_are_other_menus(tmp_path):
    rows = [{"prompt": "p", "tools": [tool(name)], "c": c, "reward": 1} for name in "xy" for c in "ab"]
    menus = load(tmp_path, *rows, columns={"candidate": "c"})
    assert [menu.tools for menu in menus] == [[tool("x")], [tool("y")]]


@pytest.mark.parametrize(("tools", "chat"), [(["saw", "axe"], True), ("saw", True), ([tool("saw")], False)])
def test_tools_that_cannot_reach_the_prompt_are_reported(tmp_path, caplog, tools, chat):
    assert load(tmp_path, {"prompt": "p", "tools": tools}, chat=chat) == load(
        tmp_path, {"prompt": "p"}, chat=chat
    )
    assert "line 1" in caplog.text and "not reach" in caplog.text
