import cProfile
import json
import pstats
from dataclasses import replace

import pytest
from hypothesis import given
from hypothesis import strategies as st

from fullgroup.config.limits import MAX_MENU
from fullgroup.config.tasks import Task
from fullgroup.errors import UserError
from fullgroup.tasks.baselines import BestFixed
from fullgroup.tasks.loading import LoadedMenu, load_menus
from fullgroup.tasks.splits import assign_splits

CHAT = [{"role": "user", "content": "two"}]


def load(folder, name, text, **settings):
    (folder / name).write_text(text)
    return load_menus(folder / name, Task(path=name, **settings))


def jsonl(*rows):
    return "\n".join(
        json.dumps({"prompt": "p", "candidates": ["a", "b"], "rewards": [0, 1]} | row) for row in rows
    )


@pytest.mark.parametrize(
    ("name", "text", "columns"),
    [
        ("a.csv", "prompt,candidates,rewards\none,no|NA,0.5|1\ntwo,\"['no', 'NA']\",\"[-1, 0]\"\n", {}),
        ("a.csv", "Prompt;Candidate;Reward\none;no;0,5\ntwo;no;-1\none;NA;1\ntwo;NA;0\n", {}),
        ("a.csv", "id,prompt,candidate,reward\n1,one,no,0.5\n2,one,NA,1\n3,two,no,-1\n4,two,NA,0\n", {}),
        (
            "a.tsv",
            "Scores\nQuery\tno\tNA\none\t0.5\t1\ntwo\t-1\t0\n",
            {"prompt": "query", "menu": ["no", "NA"]},
        ),
        (
            "a.csv",
            "q,model,score\none,no,0.5\none,NA,1\ntwo,no,-1\ntwo,NA,0\n",
            {"prompt": "q", "candidate": "model", "reward": "score"},
        ),
        (
            "a.yaml",
            "- {prompt: one, candidates: &menu [no, NA], rewards: [0.5, 1]}\n"
            "- {prompt: [{role: user, content: two}], candidates: *menu, rewards: [-1, 0]}\n",
            {},
        ),
        ("a.tsv", f"prompt\tcandidates\trewards\none\tno|NA\t.5|1\n{CHAT}\tno|NA\t-1|0\n", {}),
    ],
)
def test_every_layout_gives_the_same_menus(tmp_path, name, text, columns):
    menus = load(tmp_path, name, text, columns=columns)
    assert [(menu.prompt, menu.candidates, menu.rewards) for menu in menus] == [
        ([{"role": "user", "content": "one"}], ["no", "NA"], [0.5, 1]),
        (CHAT, ["no", "NA"], [-1, 0]),
    ]


def test_plain_text_keeps_its_spaces(tmp_path):
    [menu] = load(tmp_path, "a.jsonl", jsonl({"prompt": "Say:\n", "candidates": [" a", " b"]}), chat=False)
    assert (menu.prompt, menu.candidates) == ("Say:\n", [" a", " b"])


@pytest.mark.parametrize(
    ("text", "columns"),
    [
        ("prompt,candidate,reward\n Say ,a,0\n Say , a,1\n", {}),
        ("prompt\tcandidates\trewards\n Say \ta| a\t0|1\n", {}),
        ("prompt,a, a\n Say ,0,1\n", {"menu": ["a", " a"]}),
    ],
)
@pytest.mark.parametrize("settings", [{"chat": False}, {"trim": False}])
def test_a_table_keeps_spaces_too(tmp_path, text, columns, settings):
    [menu] = load(tmp_path, "a.csv", text, columns=columns, **settings)
    assert menu.prompt in (" Say ", [{"role": "user", "content": " Say "}])
    assert (menu.candidates, menu.rewards) == (["a", " a"], [0, 1])


def test_trimming_that_was_not_asked_for_is_reported(tmp_path, caplog):
    text = jsonl({}, {"prompt": "two ", "candidates": [" a", "b"]})
    trimmed = load(tmp_path, "a.jsonl", text, trim=True)
    assert (trimmed[1].prompt, trimmed[1].candidates, caplog.text) == (CHAT, ["a", "b"], "")
    assert load(tmp_path, "a.jsonl", text) == trimmed
    assert "line 2" in caplog.text and "set `trim`" in caplog.text


def test_a_row_of_totals_is_no_prompt(tmp_path):
    with pytest.raises(UserError, match="line 3: 'Total' looks like a row of totals"):
        load(tmp_path, "a.csv", "prompt,a,b\np,1,2\nTotal,1,2\n", columns={"menu": ["a", "b"]})
    assert len(load(tmp_path, "a.csv", "prompt,label\nkind,good\ncruel,bad\nmean,bad\n")) == 3


def test_each_candidate_has_a_column_of_its_own(tmp_path):
    [menu] = load(
        tmp_path, "a.csv", "prompt,id,split,tools\np,1,2,3\n", columns={"menu": ["id", "split", "tools"]}
    )
    assert (menu.rewards, menu.split) == ([1, 2, 3], None)
    with pytest.raises(UserError, match="'a' and 'A' need a column each"):
        load(tmp_path, "a.csv", "prompt,a\np,1\n", columns={"menu": ["a", "A"]})


def test_the_rest_of_a_column_settles_a_number_in_a_list(tmp_path):
    menus = load(tmp_path, "a.csv", "prompt;candidates;rewards\np;a|b;1.250|900\nq;a|b;0,5|1\n")
    assert [menu.rewards for menu in menus] == [[1250, 900], [0.5, 1]]


def test_a_line_of_a_quoted_prompt_is_no_header(tmp_path):
    prompt = "Table:\n| id | prompt | reward | split |\n| 1 | 2 | 3 | 4 |\nwhich?"
    [menu] = load(
        tmp_path, "a.csv", f'a,prompt,b\n1,"{prompt}",0\n', chat=False, columns={"menu": ["a", "b"]}
    )
    assert menu.prompt == prompt


def test_the_work_of_reading_grows_with_the_cells(tmp_path):
    def calls(width):
        names = [f"model {n}" for n in range(width)]
        text = ",".join(["prompt", *names]) + "".join(f"\np{n}" + ",0.5" * width for n in range(20))
        with cProfile.Profile() as profile:
            load(tmp_path, "a.csv", text, columns={"menu": [name.upper() for name in names]})
        return pstats.Stats(profile).total_calls

    assert calls(200) < 4.4 * calls(50)


def test_the_system_message_goes_only_where_there_is_none(tmp_path):
    own = [{"role": "system", "content": "own"}, *CHAT]
    menus = load(tmp_path, "a.jsonl", jsonl({"prompt": "two"}, {"prompt": own}), system="ours")
    assert [menu.prompt for menu in menus] == [[{"role": "system", "content": "ours"}, *CHAT], own]


def test_a_repeated_menu_is_kept_under_its_own_id(tmp_path):
    first, second = load(tmp_path, "a.jsonl", jsonl({}, {"rewards": [1, 0]}))
    assert first.id != second.id and second.rewards == [1, 0]


@pytest.mark.parametrize(
    ("name", "text", "message"),
    [
        ("a.jsonl", jsonl({}, {"rewards": [1]}), "line 2: 2 candidates and 1 rewards"),
        ("a.jsonl", jsonl({"rewards": [1, float("nan")]}), "line 1: entry 2 of rewards is nan"),
        ("a.jsonl", jsonl({"rewards": [1, None]}), "entry 2 of rewards is empty"),
        ("a.jsonl", jsonl({"id": 1}, {"id": "1"}), "line 2: id '1' is already on line 1"),
        ("a.jsonl", jsonl({"candidates": ["a", "a "]}), "'a' is in this prompt's menu twice"),
        ("a.jsonl", jsonl({"candidates": ["a", ""]}), "entry 2 of candidates is empty"),
        ("a.jsonl", jsonl({"split": "holdout"}), "split is 'holdout'"),
        (
            "a.jsonl",
            jsonl({"prompt": [{"role": "user"}]}),
            "line 1: in prompt, message 1 has no content and no tool",
        ),
        ("a.jsonl", jsonl({"prompt": [{"role": "usr", "content": "x"}]}), "did you mean 'user'"),
        ("a.jsonl", jsonl({"tools": [{"name": "a"}]}, {"tools": "[{"}), "line 2: in tools, .*not valid JSON"),
        ("a.jsonl", jsonl({"chat_template_kwargs": [1]}), "line 1: .*must be a dict"),
        (
            "a.jsonl",
            jsonl({"prompt": [{"role": "assistant", "tool_calls": [{"name": "f"}]}]}),
            "ends with a tool call",
        ),
        ("a.csv", "id,prompt,candidate,reward\n1,p,a,0\n1,q,b,1\n", "line 3: the prompt differs .* line 2"),
        ("a.csv", "prompt,candidate,reward\np,a,0\np,b,1\nq,a,1\n", "line 4: this prompt has one candidate"),
        ("a.csv", "prompt,a,b\np,0,1\n", "say under `columns`"),
        pytest.param(
            "a.csv",
            "prompt,candidate,reward\n" + "".join(f"p,{n},0\n" for n in range(MAX_MENU + 1)),
            f"the limit is {MAX_MENU:,}",
            id="large",
        ),
    ],
)
def test_refusals(tmp_path, name, text, message):
    with pytest.raises(UserError, match=f"{name}.*{message}"):
        load(tmp_path, name, text)


def menu(n, **changes):
    return replace(LoadedMenu(str(n), f"prompt {n}", None, None, f"line {n}", ["a", "b"], [0, 1]), **changes)


def sizes(splits):
    return [list(splits.values()).count(name) for name in ("train", "dev", "test")]


def test_splits_have_the_asked_sizes_and_follow_their_seed():
    menus = [menu(n) for n in range(100)]
    assert sizes(assign_splits(menus, 0.15, 0.2, 0)) == [65, 15, 20]
    assert assign_splits(menus, 0.15, 0.2, 0) != assign_splits(menus, 0.15, 0.2, 1)


@given(st.lists(st.integers(1, 30), min_size=3, max_size=12), st.floats(0.01, 0.49), st.randoms())
def test_groups_stay_whole_in_any_row_order_and_no_split_is_empty(counts, share, random):
    menus = [menu(f"{g}.{n}", group=str(g)) for g, count in enumerate(counts) for n in range(count)]
    splits = assign_splits(menus, share, share, 0)
    assert len({(entry.group, splits[entry.id]) for entry in menus}) == len(counts)
    assert all(sizes(splits))
    random.shuffle(menus)
    assert assign_splits(menus, share, share, 0) == splits


def test_equal_prompts_share_a_split_whatever_their_candidates():
    menus = [menu(n, prompt=f"prompt {n % 20}", candidates=["a", str(n)]) for n in range(40)]
    splits = assign_splits(menus, 0.3, 0.3, 0)
    assert all(splits[str(n)] == splits[str(n + 20)] for n in range(20))


def test_given_splits_are_kept_and_a_missing_one_comes_from_train():
    splits = assign_splits([menu(n, split="test" if n < 3 else "train") for n in range(20)], 0.25, 0.5, 0)
    assert {key for key in splits if splits[key] == "test"} == {"0", "1", "2"}
    assert sizes(splits) == [12, 5, 3]


def test_splits_that_cannot_be_made_are_refused():
    with pytest.raises(UserError, match="there are 2 to draw"):
        assign_splits([menu(n, group=str(n % 2)) for n in range(9)], 0.2, 0.2, 0)
    with pytest.raises(UserError, match="line 1: the group 'g' is in test here, and in train at line 0"):
        assign_splits([menu(0, group="g", split="train"), menu(1, group="g", split="test")], 0.2, 0.2, 0)


def test_best_fixed_follows_a_text_wherever_it_stands_and_else_a_position():
    fixed = BestFixed(
        [{"candidates": ["a", "b"], "rewards": [0, 2]}, {"candidates": ["b", "a"], "rewards": [9, 8]}]
    )
    assert [fixed.choose(entries) for entries in (["b", "a"], ["a", "new", "b"], ["x", "y"])] == [0, 2, 1]
