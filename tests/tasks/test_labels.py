import json
from collections import Counter

import pytest
import yaml
from hypothesis import given
from hypothesis import strategies as st

import studies
from fullgroup.config.tasks import Task
from fullgroup.errors import UserError
from fullgroup.store.records import read_rows
from fullgroup.tasks.build import split_menus
from task_files import load, planned

SETS = {"none": 0, "a": 2 / 3, "b": 2 / 3, "c": 0, "a, b": 1, "a, c": 0.5, "b, c": 0.5, "a, b, c": 0.8}


def worth(menu):
    return dict(zip(menu.candidates, menu.rewards, strict=True))


def test_the_menu_is_the_set_of_labels(tmp_path):
    menus = load(
        tmp_path, "Text;Intent\np; refund \nq;1.0\nr;1\n", columns={"prompt": "text", "label": "intent"}
    )
    assert [worth(menu) for menu in menus] == [{"1": 0, "refund": 1}, *[{"1": 1, "refund": 0}] * 2]


@pytest.mark.parametrize(
    ("cell", "settings"),
    [
        ("b|a", {}),
        ("a | b|a", {}),
        ('"[""a"", ""b""]"', {}),
        ("['a' 'b']", {}),
        ('"a, b"', {"label_separator": ","}),
    ],
)
def test_several_labels_make_a_menu_of_sets_that_earn_their_f1(tmp_path, cell, settings):
    both, _, empty = load(tmp_path, f"prompt,label\np,{cell}\nq,c\nr,\n", **settings)
    assert worth(both) == pytest.approx(SETS)
    assert worth(empty) == dict.fromkeys(SETS, 0) | {"none": 1}


def test_a_reply_joins_its_labels_as_the_task_says(tmp_path):
    both, _ = load(tmp_path, "prompt,label\np,b|a\nq,c\n", label_joiner=" ")
    assert worth(both) == pytest.approx({reply.replace(",", ""): f1 for reply, f1 in SETS.items()})


def test_a_joiner_that_writes_two_sets_alike_is_refused(tmp_path):
    with pytest.raises(UserError, match="both written 'a b'; change `label_joiner`"):
        load(tmp_path, "prompt,label\np,b|a\nq,a b\n", label_joiner=" ")


@given(st.lists(st.frozensets(st.sampled_from("abcd")), min_size=1, max_size=6).filter(any))
def test_each_row_has_one_right_entry_whatever_the_order_of_rows(tmp_path_factory, sets):
    rows = [json.dumps({"prompt": f"p{n}", "label": sorted(own)}) for n, own in enumerate(sets)]
    folder = tmp_path_factory.mktemp("labels")
    menus, backwards = (load(folder, "\n".join(lines), "t.jsonl") for lines in (rows, rows[::-1]))
    assert {menu.id: worth(menu) for menu in menus} == {menu.id: worth(menu) for menu in backwards}
    for menu, own in zip(menus, sets, strict=True):
        assert [text for text, reward in worth(menu).items() if reward == 1] == [
            ", ".join(sorted(own)) or "none"
        ]


def test_many_labels_are_offered_in_sets_no_larger_than_a_rows(tmp_path):
    text = "prompt,label\n" + "".join(f"p{n},l{n}|l{n + 1}\n" for n in range(19))
    assert len(load(tmp_path, text)[0].candidates) == 1 + 20 + 190
    with pytest.raises(UserError, match="more than the limit of 4,096 sets; list at most 12 under `labels`"):
        load(tmp_path, text + "q,l1|l2|l3|l4\n")


def test_labels_can_be_worded_and_left_out(tmp_path):
    text, words = "prompt,label\np,0\nq,1\nr,2\ns,3\n", {0: "no", 1: "yes", 2: None}
    menus = load(tmp_path, text, labels=words, other_labels="drop")
    assert [worth(menu) for menu in menus] == [{"no": 1, "yes": 0}, {"no": 0, "yes": 1}]
    with pytest.raises(UserError, match="line 5: the label '3' is not under `labels`"):
        load(tmp_path, text, labels=words)


@pytest.mark.parametrize(
    ("rows", "cause"),
    [
        ("p,a\nq,\nr,b\n", "line 3: label is empty"),
        ("p,a\nq,a\n", "two different labels or more"),
        ("p,Bill\nq,bill\nr,x\n", "line 3: the label 'bill' is 'Bill' at .*line 2"),
        ('p,a\nq,"a, b"\n', "line 3: 'a, b' may be one label or several; set `label_separator`"),
    ],
)
def test_doubtful_labels_are_refused(tmp_path, rows, cause):
    with pytest.raises(UserError, match=cause):
        load(tmp_path, "prompt,label\n" + rows)


def test_files_give_their_splits_and_repeats_stay_in_the_later(tmp_path):
    data = {"a": [[f"p{n}", "xy"[n % 2]] for n in range(10)], "b": [["p0", "x"], ["new", "z"]]}
    (tmp_path / "data.json").write_text(json.dumps(data))
    source = [
        {"path": str(tmp_path / "data.json"), "key": k, "split": s}
        for k, s in (("a", "train"), ("b", "test"))
    ]
    plan = planned(tmp_path, {"source": source, "header": ["prompt", "label"], "drop_repeats": True})
    studies.run_here(plan, record := plan.record("menus", "t"))
    rows = read_rows([record])
    splits = {json.loads(row["prompt"])[0]["content"]: row["split"] for row in rows}
    assert len(rows) == 11 and {text for text, split in splits.items() if split == "test"} == {"p0", "new"}
    assert all(row["candidates"] == ["x", "y", "z"] for row in rows)


def test_most_prompts_keeps_a_sample_of_each_split_whatever_the_order_of_rows(tmp_path):
    def kept(numbers, **settings):
        menus = load(tmp_path, "prompt,label\n" + "".join(f"p{n},{n // 50}\n" for n in numbers))
        return split_menus(menus, Task(path="unused", **settings))[1]

    whole, most = kept(range(100)), {"dev": 4, "test": 500}
    some = kept(range(100), most_prompts=most)
    assert some.items() <= whole.items() and some == kept(range(99, -1, -1), most_prompts=most)
    assert Counter(some.values()) == {"train": 65, "dev": 4, "test": 20}


@pytest.mark.slow
@studies.needs_shared
@pytest.mark.parametrize(
    ("task", "entries", "tested"),
    [("clinc150", 150, 600), ("nlupp", 256, 400), ("nlupp16", 16, 400), ("llmrouter-cost0.1", 9, 500)],
)
def test_the_public_tasks_load_by_url_and_checksum(tmp_path, monkeypatch, task, entries, tested):
    monkeypatch.chdir(tmp_path)
    config = yaml.safe_load((studies.REPO / "config/tasks.yaml").read_text())
    plan = studies.plan(config | {"folders": {"mirror": str(studies.SHARED / "data/mirror")}})
    studies.run_here(plan, record := plan.record("menus", task))
    rows = read_rows([record])
    test = [row["prompt"] for row in rows if row["split"] == "test"]
    assert {len(row["candidates"]) for row in rows} == {entries} and len(test) == pytest.approx(
        tested, rel=0.05
    )
    assert set(test).isdisjoint(row["prompt"] for row in rows if row["split"] != "test")
