"""`Policy`, and the adapters that it loads."""

import json
import shutil
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from peft import LoraConfig

import routing
import studies
import tiny
from fullgroup import FGPOConfig, FGPOTrainer, Policy, rank_candidates
from fullgroup.analysis.formats import read_csv
from fullgroup.errors import UserError
from fullgroup.policies.policy_file import PolicyFile
from model_jobs import save_adapter
from plain_scores import MODELS, model_named

TEXTS = [text for text, _ in routing.requests()]
BEST = [routing.MENU[best] for _, best in routing.requests()]
words = st.lists(st.sampled_from(["a", "fork", "table"]), min_size=1, max_size=8).map(" ".join)


def assert_same(found, expected):
    assert dict(found) == pytest.approx(dict(expected), abs=1e-4)


def test_a_copied_adapter_is_asked_as_it_was_trained(adapter, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    policy = Policy.from_pretrained(shutil.copytree(adapter, "copy"))
    assert policy.candidates == routing.MENU
    assert policy.choose(TEXTS) == BEST
    expected = rank_candidates("copy", routing.chat(TEXTS[0]), routing.MENU, policy="constrained")
    for prompt in (f" {TEXTS[0]}\n", routing.chat(TEXTS[0]), routing.chat(TEXTS[0])[1:]):
        assert_same(policy.rank([prompt])[0], expected)
    assert_same(rank_candidates("copy", routing.chat(TEXTS[0]), routing.MENU), expected)


def test_prompts_and_menus_come_in_any_container(adapter):
    policy = Policy.from_pretrained(adapter)
    for prompts in (np.array(TEXTS), pd.Series(TEXTS), iter(TEXTS), tuple(TEXTS)):
        assert policy.choose(prompts, np.array(routing.MENU)) == BEST
    assert policy.choose(TEXTS[:2], [["right", "left fork"], ["only"]]) == ["left fork", "only"]
    assert policy.rank([]) == []


@pytest.mark.parametrize(
    ("prompts", "menus", "cause"),
    [
        ("one text", None, "must be a list"),
        (routing.chat("one chat"), None, "must be a list"),
        (["a", ""], None, "row 1: the prompt must be text"),
        (["a", "b"], [["x", "y"]], "2 prompts but 1 menus"),
        (["a " * 5000], None, "row 0: a prompt and its reply take"),
    ],
)
def test_a_mistake_is_named(adapter, prompts, menus, cause):
    with pytest.raises(UserError, match=cause):
        Policy.from_pretrained(adapter).rank(prompts, menus)


@pytest.mark.parametrize("name", MODELS)
@settings(max_examples=6)
@given(
    start=st.sampled_from(["", "the ", "the table " * 9]),
    ends=st.lists(words, min_size=1, max_size=4),
    kind=st.sampled_from(["mean", "constrained"]),
    budget=st.sampled_from([1, 512]),
)
def test_a_batch_gives_what_rank_candidates_gives(name, start, ends, kind, budget):
    model, prompts, menu = model_named(name), [start + end for end in ends], [" left", " left fork", " right"]
    policy = Policy(model, tiny.tokenizer(), PolicyFile(policy=kind, temperature=2), budget)
    found = policy.rank(prompts, menu) + policy.rank(prompts[:1], menu)
    for prompt, ranking in zip(prompts + prompts[:1], found, strict=True):
        assert_same(ranking, rank_candidates(model, prompt, menu, tiny.tokenizer(), 2, policy=kind))


def test_the_shared_start_is_computed_once():
    model, fed, start = tiny.model(), [], "the table " * 150
    policy = Policy(model, tiny.tokenizer(), PolicyFile(policy="constrained"), 64)
    policy.rank(["a a", "a b"], ["x", "y"])
    model.get_input_embeddings().register_forward_pre_hook(lambda _, given: fed.append(given[0].numel()))
    policy.rank([f"{start}{number}" for number in range(300)], [" left", " right"])
    policy.rank([f"{start}{7}"], [" left", " right"])
    shared = len(tiny.tokenizer()(start)["input_ids"])
    assert len(fed) > 5 and shared < sum(fed) < shared + 300 * 4


def test_the_trainer_saves_what_its_rows_share_and_its_bases_full_path(tmp_path, tiny_model, monkeypatch):
    def take(side: str):
        """Takes a fork.

        Args:
            side: Which one.
        """

    monkeypatch.chdir(tmp_path)
    shutil.copytree(tiny_model, "base")
    first, second = (row | {"tools": [take]} for row in routing.rows()[:2])
    for name, other in (("one", routing.MENU[::-1]), ("many", list("abcd"))):
        args = FGPOConfig(name, max_steps=1, policy="constrained", temperature=0.5, learning_rate=0.1)
        rows = [first, second | {"candidates": other}]
        with pytest.warns(UserWarning, match="does not see the row's tools"):
            FGPOTrainer("base", args, rows, peft_config=LoraConfig(task_type="CAUSAL_LM")).train()
    monkeypatch.chdir(tiny_model)
    saved = Policy.from_pretrained(tmp_path / "one").saved
    assert (saved.policy, saved.temperature, saved.prompt_format.candidates) == (
        "constrained",
        0.5,
        routing.MENU,
    )
    assert saved.prompt_format.prompt("x") == routing.chat("x")
    assert saved.prompt_format.tools[0]["function"]["name"] == "take"
    with pytest.raises(UserError, match="give the candidates"):
        Policy.from_pretrained(tmp_path / "many").rank(["x"])
    (tmp_path / "base").rename(tmp_path / "moved")
    with pytest.raises(UserError, match="cannot load"):
        Policy.from_pretrained(tmp_path / "one")
    assert Policy.from_pretrained(tmp_path / "one", base=tmp_path / "moved").candidates == routing.MENU


def test_an_adapter_without_a_policy_file_loads_with_a_warning(tmp_path, tiny_model):
    with pytest.warns(UserWarning, match="has no fullgroup.json"):
        policy = Policy.from_pretrained(save_adapter(tmp_path, 0), base=tiny_model)
    assert_same(
        policy.rank(["a"], ["x", "y"])[0], rank_candidates(policy.model, "a", ["x", "y"], policy="mean")
    )


@pytest.mark.parametrize(
    ("text", "cause"), [('{"policy": "me', "is damaged"), ('{"format": 2}', "has format 2")]
)
def test_a_damaged_or_later_policy_file_is_refused(adapter, tmp_path, text, cause):
    (shutil.copytree(adapter, tmp_path / "copy") / "fullgroup.json").write_text(text)
    with pytest.raises(UserError, match=cause):
        Policy.from_pretrained(tmp_path / "copy")


def test_results_give_both_decodings_and_the_report_warns_where_they_part(routers):
    studies.run_here(routers, report := f"{routers.root}/report.html")
    results = {(r["method"], r["decoding"]): r for r in read_csv(f"{routers.root}/tables/task_results.csv")}
    found = {key: (row["mean_reward"], row["parse_rate"]) for key, row in results.items()}
    assert found["router", "argmax"] == (1, None) and found["router", "free"] == (1, 1)
    assert found["paper", "argmax"][0] > 0.5 and found["paper", "free"] == (0, 0)
    page = Path(report).read_text()
    assert "disagree: on t, paper scores" in page and "on t, router scores" not in page
    assert all(0 <= row["menu_mass"] <= 1 for row in read_csv(f"{routers.root}/tables/task_training.csv"))
    assert (
        json.loads(Path(routers.root, "adapters/paper/seed0/fullgroup.json").read_text())["policy"] == "mean"
    )
