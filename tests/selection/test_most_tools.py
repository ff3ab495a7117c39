"""Menus of at most so many tools, and calls that are counted by distinct prompts."""

import pytest
from hypothesis import given
from hypothesis import strategies as st

import studies
import tool_libraries
from fullgroup.config.load import validate
from fullgroup.errors import UserError
from fullgroup.pipeline.estimate import estimates
from fullgroup.pipeline.site import Site
from fullgroup.selection.rewards import reward_table
from fullgroup.selection.selector_prompts import SelectorPrompt
from fullgroup.store.records import read_rows
from fullgroup.subsets import SubsetMenu
from task_files import by_method, table


@pytest.fixture
def config(tmp_path, monkeypatch, tiny_model, asked):
    monkeypatch.chdir(tmp_path)
    with tool_libraries.study(tiny_model, asked, speaks=3) as config:
        yield config


@given(st.integers(1, 8), st.integers(1, 9))
def test_a_menu_is_the_small_subsets_and_rewards_them_as_the_whole_menu_does(tools, most):
    menu, costs = SubsetMenu(tools, most), list(range(1, tools + 1))
    assert menu.subsets == [subset for subset in range(2**tools) if subset.bit_count() <= most]
    whole = reward_table([subset % 3 == 0 for subset in range(2**tools)], "parsimony", 0.1, costs)
    own = reward_table([subset % 3 == 0 for subset in menu.subsets], "parsimony", 0.1, costs, menu)
    assert menu.size == len(own) and own == pytest.approx(whole[menu.subsets])


def test_a_reply_with_too_many_tools_is_off_the_menu():
    prompt = SelectorPrompt(60, None, tagged=False, bases=None, most_tools=2)
    assert prompt.menu[prompt.parse("59, 3")] == "3,59"
    assert prompt.parse("1,2,3") is prompt.parse("60") is None


@pytest.mark.parametrize(("most", "subsets"), [(None, "16,384 subsets,"), (7, "9,908 subsets of at most 7")])
def test_a_menu_that_is_too_large_is_refused_with_a_limit_that_fits(config, most, subsets):
    config["selection"]["most_tools"] = most
    with pytest.raises(UserError, match=f"selection.library: 14 tools make {subsets}.*most_tools` to 5 or"):
        validate(config)


def test_a_limit_that_leaves_out_no_subset_changes_no_job(config):
    def keys():
        return {job.key for job in studies.plan(config).jobs.values() if job.rule not in ("report", "pack")}

    config["selection"] |= {"library": ["tool00", "tool01"], "arms": {"fgpo": {"model": "tiny"}}}
    before = keys()
    config["selection"]["most_tools"] = 2
    assert keys() == before


@pytest.mark.slow
def test_fourteen_tools_are_enumerated_in_pairs_and_calls_are_counted_as_made(config, asked):
    def estimated():
        return sum(one.endpoint_calls for one in estimates(plan, Site(gpus_per_node=0)))

    arm = {"model": "tiny", "replies": "bare", "steps": 2, "batch_size": 2}
    head = {"model": "tiny", "policy": "head", "steps": 100, "learning_rate": 0.1, "entropy_bonus": 0.03}
    config["selection"] |= {"most_tools": 2, "arms": {"fgpo": arm, "head": head}}
    plan = studies.plan(config)
    assert estimated() == 36 * 106 + 6
    studies.run_here(plan, *(job.name for job in plan.jobs.values() if job.rule == "run_tool"))
    assert estimated() == 36 * 7 + 6
    studies.run_here(plan, *(path for path in plan.targets if path.endswith(".csv")))
    assert len(asked) == 36 * 7 + 6 == sum(row["calls"] for row in table(plan, "selection_calls"))
    assert by_method(plan, "reasoner_calls")["fgpo"]["table_calls"] == 24 * 7

    scores = by_method(plan, "selection_accuracy")
    found = {name: (row["accuracy"], row["tools"]) for name, row in scores.items()}
    assert found["oracle"] == found["tfidf"] == found["head"] == (1, 1) and found["all_tools"] == (1, 14)
    assert found["best_fixed"] == found["best_fixed_on_test"] == pytest.approx((2 / 3, 2))
    without = {row["removed_tool"]: row["oracle"] for row in table(plan, "library_ablation")}
    assert [tool for tool, oracle in without.items() if oracle < 1] == ["tool00", "tool05", "tool13"]
    chosen = read_rows([plan.record("choices", "selection", "test", "fgpo", "seed0")])
    subsets, scored = SubsetMenu(14, 2).subsets, [row for row in chosen if row["decoding"] == "argmax"]
    assert all(
        row["probabilities"][subsets.index(row["subset"])] == max(row["probabilities"]) for row in scored
    )
    for row in (row for row in table(plan, "routing_subsets") if row["method"] == "fgpo"):
        shares = [choice["probabilities"][subsets.index(row["subset"])] for choice in scored]
        assert row["probability"] == pytest.approx(sum(shares) / 6, rel=1e-3)
