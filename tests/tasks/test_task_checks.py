"""Labels are the user's own, settings are used or refused, and splits and logs can be trusted."""

import json
import tracemalloc

import pyarrow as pa
import pytest

from fullgroup.config.load import validate
from fullgroup.config.tasks import Task
from fullgroup.errors import UserError
from fullgroup.store.records import read_provenance, read_rows, write_record
from fullgroup.tasks.build import menu_rows, reward_rows, split_menus
from task_files import load

LABELS = "prompt,label\np,a\nq,b\n"
REWARDS = "prompt,candidates,rewards\np,a|b,0|1\n"
LOG = "prompt,candidate,reward,p\nx,a,1,0.5\ny,b,1,0.5\n"
LOGGED = {"columns": {"propensity": "p"}}
CHAT = json.dumps(
    {"prompt": [{"role": r, "content": "x"} for r in ("system", "user")], "rewards": {1: 0, 2: 1}}
)


def labelled(folder, labels, /, **settings):
    rows = (json.dumps({"prompt": f"p{n}", "label": label}) for n, label in enumerate(labels))
    return load(folder, "\n".join(rows), "t.jsonl", **settings)


def best(menus):
    return [menu.candidates[menu.rewards.index(1)] for menu in menus]


def split(folder, text, **settings):
    menus, splits = split_menus(load(folder, text, **settings), Task(path="unused", **settings))
    return sorted((menu.prompt[0]["content"], splits[menu.id]) for menu in menus)


@pytest.mark.parametrize("is_listed", [False, True])
def test_the_menu_has_the_files_spelling_and_labels_that_differ_stay_apart(tmp_path, is_listed):
    labels = ["ชำระเงิน", "配送（海外）", "m²", "m2", "①", "1.0", "1.1", "1.10", "e\u0301", "a\u00a0b"]
    assert best(labelled(tmp_path, labels, labels=labels if is_listed else None)) == labels


def test_spellings_of_one_label_become_the_commonest(tmp_path):
    assert best(labelled(tmp_path, ["é", "e\u0301", "é", "2", "2.0", "2.0"])) == ["é"] * 3 + ["2.0"] * 3


def test_listed_labels_stay_apart_and_a_spelling_between_two_is_refused(tmp_path):
    listed = ["US", "us", "1", "1.0", "a|b", "[0, 10]"]
    assert best(labelled(tmp_path, listed, labels=listed)) == listed
    with pytest.raises(UserError, match="'Us' is not under `labels`"):
        labelled(tmp_path, ["Us"], labels=listed)


@pytest.mark.parametrize(
    "written",
    [
        list,
        str,
        lambda bits: [float(bit) for bit in bits],
        lambda bits: [bool(bit) for bit in bits],
        lambda bits: str([bool(bit) for bit in bits]),
        lambda bits: f"[{' '.join(f'{bit}.' for bit in bits)}]",
        *(lambda bits, mark=mark: mark.join(map(str, bits)) for mark in "|, "),
    ],
)
def test_vectors_of_0_and_1_are_sets(tmp_path, written):
    cells = list(map(written, [[1, 0, 0], [0, 1, 1], [0, 0, 0]]))
    assert best(labelled(tmp_path, cells)) == ["0", "1, 2", "none"]
    for names in (["z", "b", "a"], {0: "z", 1: "b", 2: "a"}):
        assert best(labelled(tmp_path, cells, labels=names)) == ["z", "a, b", "none"]


def test_one_hot_vectors_are_single_labels_and_lists_of_classes_are_no_vectors(tmp_path):
    assert labelled(tmp_path, [[1, 0], [0, 1]], labels=["b", "a"])[0].rewards == [0, 1]
    assert best(labelled(tmp_path, [[0], [0, 1], [1]])) == ["0", "0, 1", "1"]
    assert best(labelled(tmp_path, [[0, 2], [1, 2]])) == ["0, 2", "1, 2"]


@pytest.mark.parametrize("odd", [[1, 0, 0, 0], [0.2, 0.7, 0.1], [-1, -1, -1]])
def test_a_vector_of_another_length_or_of_other_numbers_is_refused(tmp_path, odd):
    with pytest.raises(UserError, match="line 3: the labels are vectors"):
        labelled(tmp_path, [[1, 0, 0], [0, 1, 0], odd])


def with_test_labels(labels, train="ab"):
    rows = [f"p{n},{train[n % 2]},train" for n in range(20)] + [
        f"q{n},{y},test" for n, y in enumerate(labels)
    ]
    return "\n".join(["prompt,label,split", *rows])


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        (with_test_labels([-1] * 4), "4 of the 4 rows of the test split .* '-1'"),
        (with_test_labels(["a", "b", "a", -1]), "line 25: 1 of the 4 rows .* '-1'"),
        (with_test_labels("0110"), "a label that no training row has"),
        (with_test_labels(["", ""], ["a|b", "a"]), "no row of the test split has a label"),
        ("prompt,label\n" + "".join(f"p{n},l{n}\n" for n in range(60)), "12 of the 12 rows"),
    ],
)
def test_a_split_whose_labels_training_never_has_is_refused(tmp_path, text, cause):
    with pytest.raises(UserError, match=cause):
        split(tmp_path, text)


def test_a_rare_label_may_be_only_in_test_and_minus_one_may_be_a_class(tmp_path):
    assert ("q3", "test") in split(tmp_path, with_test_labels("abac"))
    assert ("q0", "test") in split(tmp_path, with_test_labels([-1, -1], [-1, 1]))


@pytest.mark.parametrize(
    ("header", "cells"),
    [("label", ["{n}"]), ("candidate,reward", ["a,{n}", "b,0.5"]), ("rewards", ["{rewards}"])],
)
def test_a_test_prompt_is_kept_out_of_training_and_dev(tmp_path, header, cells):
    places = [*((n, "train") for n in range(4)), (0, "test"), (1, "test"), (1, "dev"), (2, "dev")]
    rewards = "\"{'a': 0, 'b': 1}\""
    rows = [
        f"p{n},{s},{cell.format(n=n // 4 or n % 2, rewards=rewards)}" for n, s in places for cell in cells
    ]
    text = "\n".join(
        [f"prompt,split,{header}", *rows, *(row.replace("p2,dev", "p4,train") for row in rows[-len(cells) :])]
    )
    kept = [("p0", "test"), ("p1", "test"), ("p2", "dev"), ("p3", "train"), ("p4", "train")]
    assert split(tmp_path, text) == kept
    assert len(split(tmp_path, text, drop_repeats=False)) == 9


@pytest.mark.parametrize(
    ("text", "settings", "key"),
    [
        (REWARDS, {"labels": ["a", "b"]}, "`labels`"),
        (REWARDS, {"label_separator": ","}, "`label_separator`"),
        (REWARDS, {"label_joiner": ","}, "`label_joiner`"),
        (LABELS, {"label_joiner": ","}, "`label_joiner`"),
        (LABELS, {"logging": "uniform"}, "`logging`"),
        (LABELS, LOGGED, "`columns.propensity`"),
        (LABELS, {"decimal": ","}, "`decimal`"),
        (LABELS, {"sheet": "Train"}, "`sheet`"),
        (CHAT, {"header": ["prompt"]}, "`header`"),
        (CHAT, {"quoting": "none"}, "`quoting`"),
        (CHAT, {"system": "Mine."}, "`system`"),
        (CHAT, {"chat": False}, "`chat: false`"),
        (CHAT, {"columns": {"candidates": "absent"}}, "no column 'absent'"),
        (LOG, LOGGED | {"labels": {"a": "x", "b": "y"}}, "cannot be reworded"),
        (LOG, LOGGED | {"labels": ["a", "b"], "other_labels": "drop"}, "`other_labels`"),
        (LOG, {"columns": {"propensity": "p", "candidates": "absent"}}, "no column 'absent'"),
        (with_test_labels("ab"), {"test": 0.5}, "`test`"),
    ],
)
def test_a_setting_that_would_be_ignored_is_refused(tmp_path, text, settings, key):
    with pytest.raises(UserError, match=key):
        split(tmp_path, text, **settings)


@pytest.mark.parametrize(("key", "value"), [("max_weight", 5), ("other_labels", "drop")])
def test_a_setting_that_no_file_could_use_is_refused_in_the_config(key, value):
    with pytest.raises(UserError, match=f"tasks.t.{key}"):
        validate({"tasks": {"t": {"path": "x", key: value}}})


@pytest.mark.parametrize(
    ("odds", "settings", "cause"),
    [
        ([1, 1], {}, "never explores in 100 of its 100"),
        ([1, 0.5, 0.5, 0.5], {}, "never explores in 25 of its 100"),
        ([0.99, 0.9], {}, "each propensity is over 0.5"),
        ([0.3], {"labels": [*"abc"]}, "never chooses 'c'"),
    ],
)
def test_a_log_that_does_not_explore_is_refused(tmp_path, odds, settings, cause):
    rows = (f"p{n},{'ab'[n % 2]},1,{odds[n % len(odds)]}\n" for n in range(100))
    with pytest.raises(UserError, match=cause):
        load(tmp_path, "prompt,candidate,reward,p\n" + "".join(rows), **LOGGED, **settings)


def test_a_log_may_always_try_one_candidate_and_the_others_at_times(tmp_path):
    text = "prompt,candidates,rewards,p\nx,a|b|c,1||,1||\ny,a|b|c,1|0|,1|0.2|\n"
    assert load(tmp_path, text, **LOGGED)[1].propensities == [1, 0.2, None]


def test_rows_share_their_lists_and_are_written_as_any_others(tmp_path):
    settings = {"costs": {f"l{n}": n for n in range(200)}}
    tracemalloc.start()
    menus = labelled(tmp_path, [f"l{n % 200}" for n in range(2000)], **settings)
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert peak < 2000 * 200 * 24  # a number for each row and label
    splits = dict.fromkeys((menu.id for menu in menus), "train")
    for kind, table in (
        ("menus", menu_rows("t", menus, splits)),
        ("rewards", reward_rows("t", menus, splits, True)),
    ):
        assert pa.types.is_dictionary(table["candidates"].type)
        write_record(shared := tmp_path / "shared", kind, table, {})
        write_record(plain := tmp_path / "plain", kind, rows := read_rows([shared]), {})
        assert read_provenance(shared) == read_provenance(plain)
    assert [row["rewards"] for row in rows] == [menu.rewards for menu in menus]
