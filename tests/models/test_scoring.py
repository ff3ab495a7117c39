import logging
from functools import partial

import numpy as np
import pytest
import torch
from hypothesis import given, settings
from hypothesis import strategies as st
from peft import LoraConfig, get_peft_model

import tiny
from fullgroup import score_candidates
from fullgroup.errors import UserError
from fullgroup.models.scoring.probe import longest_packable
from fullgroup.models.scoring.tree import (
    PackedTree,
    entries_of,
    group_menus,
    in_tree_order,
    split_tree,
    tree_size,
)
from plain_scores import MODELS, assert_equals_plain, gradient, model_named, one_at_a_time

# With three token ids, duplicates, shared prefixes and one entry inside another are all common.
tokens = lambda longest: st.lists(st.sampled_from([5, 40, 300]), min_size=1, max_size=longest)  # noqa: E731
batches = st.lists(st.tuples(tokens(7), st.lists(tokens(4), min_size=1, max_size=5)), min_size=1, max_size=3)


@pytest.mark.parametrize("name", MODELS)
@settings(max_examples=12)
@given(batch=batches, budget=st.sampled_from([1, 6, 1024]))
def test_scores_and_gradients_equal_plain_passes(name, batch, budget):
    assert_equals_plain(model_named(name), batch, budget)


@pytest.mark.parametrize("menu", [[[7]], [[7, 8], [7, 8]], [[7], [7, 8], [7, 8, 9]]])
def test_one_entry_duplicates_and_prefixes(menu):
    assert_equals_plain(model_named("llama"), [([1, 2], menu), ([1], [[2, 7]])], 1024)


def test_which_models_are_packed(caplog):
    assert longest_packable(model_named("llama")) == longest_packable(model_named("qwen3")) == float("inf")
    assert longest_packable(model_named("sliding window")) == 6
    with caplog.at_level(logging.WARNING):
        assert longest_packable(tiny.model("lfm2", layer_types=["conv", "full_attention"])) == 0
    assert "scored on its own" in caplog.text


def test_bfloat16_is_packed_and_close():
    model = tiny.model().bfloat16()
    assert longest_packable(model) > 0
    (scores,) = score_candidates(model, [[1, 2, 3]], [[[4, 5], [4, 6], [7]]])
    (exact,) = score_candidates(model_named("llama"), [[1, 2, 3]], [[[4, 5], [4, 6], [7]]])
    assert scores.dtype == torch.float32
    torch.testing.assert_close(scores, exact, atol=0.1, rtol=0)


def test_a_kernel_that_ignores_the_mask_is_caught():
    model = tiny.model()
    model.register_forward_pre_hook(
        lambda _, a, k: (a, k | {"attention_mask": torch.ones_like(k["input_ids"])}), with_kwargs=True
    )
    assert longest_packable(model) == 0
    assert_equals_plain(model, [([1, 2, 3], [[4, 5, 6], [7, 8]])], 1024)


def test_dropout_is_off_and_the_mode_is_kept():
    model = get_peft_model(
        tiny.model(attention_dropout=0.5), LoraConfig(lora_dropout=0.5, init_lora_weights=False)
    )
    batch = [([1, 2, 3, 4], [[4, 5, 9], [6, 7, 9], [8, 8, 8]])]
    expected = torch.stack([one_at_a_time(model.eval(), batch[0][0], entry) for entry in batch[0][1]])
    (scores,) = score_candidates(model.train(), *zip(*batch, strict=True), token_budget=2)
    assert model.training
    torch.testing.assert_close(gradient(model, scores), gradient(model, expected), atol=1e-4, rtol=1e-3)


def kept_for_backward(model, prompt, menu, budget):
    """The bytes of activations that autograd holds after scoring."""
    weights, kept = {p.untyped_storage().data_ptr() for p in model.parameters()}, {}

    def note(tensor):
        if (storage := tensor.untyped_storage()).data_ptr() not in weights:
            kept[storage.data_ptr()] = storage
        return tensor

    with torch.autograd.graph.saved_tensors_hooks(note, lambda tensor: tensor):
        score_candidates(model, [prompt], [menu], budget)
    return sum(storage.nbytes() for storage in kept.values())


@pytest.mark.parametrize("name", ["llama", "convolutional"])
def test_a_long_prompt_keeps_about_the_activations_of_the_budget(name):
    kind, options = MODELS[name]
    layers = {"layer_types": options["layer_types"] * 8} if options else {}
    model = tiny.model(kind, num_hidden_layers=16, **layers)
    full, long, unbounded = (
        kept_for_backward(model, [5] * length, [[7, 8]], budget)
        for length, budget in ((63, 64), (255, 64), (255, 256))
    )
    assert long < 1.5 * full < unbounded / 2
    assert not any("forward" in vars(module) for module in model.modules())


def test_a_menu_of_up_to_twice_the_budget_takes_one_pass():
    model, fed = tiny.model(), []
    longest_packable(model)
    model.register_forward_pre_hook(lambda _, a, k: fed.append(k["input_ids"].numel()), with_kwargs=True)
    menu = [[first, 9] for first in range(20)]
    score_candidates(model, [[1] * 10], [menu], 16)[0].sum().backward()
    assert fed == [30]
    with torch.no_grad():
        score_candidates(model, [[1] * 10], [menu], 20)
    assert len(fed) > 2


def test_recomputed_layers_keep_a_forward_that_was_put_on_them():
    model = tiny.model()
    layer = model.model.layers[0]
    layer.forward = own = partial(type(layer).forward, layer)
    assert_equals_plain(model, [([1, 2, 3, 4, 5, 6], [[4, 5], [7]])], 2)
    assert layer.forward is own


def test_each_shared_token_is_computed_once():
    model, fed = tiny.model(), []
    longest_packable(model)
    model.register_forward_pre_hook(lambda _, a, k: fed.append(k["input_ids"].numel()), with_kwargs=True)
    score_candidates(model, [list(range(100))] * 2, [[[1, 2, 9], [1, 3, 9], [4, 9]]] * 2)
    assert fed == [100 + 4]


@given(batch=batches, budget=st.integers(1, 20))
def test_packs_hold_every_entry_within_the_budget(batch, budget):
    entries = in_tree_order([entry for prompt, menu in batch for entry in entries_of(prompt, menu)])
    prefixes = {entry.fed[:length] for entry in entries for length in range(1, len(entry.fed) + 1)}
    assert tree_size(entries) == len(PackedTree.of(entries).tokens) == len(prefixes)
    runs = list(split_tree(entries, budget))
    assert [entry for run in runs for entry in run] == entries
    for run in runs:
        assert len(PackedTree.of(run).tokens) <= max(budget, len(run[0].fed) + budget // 2)
    groups = group_menus(*zip(*batch, strict=True), budget)
    assert sorted(index for group in groups for index in group) == list(range(len(batch)))


@pytest.mark.parametrize(
    ("prompts", "candidates", "cause"),
    [
        ([[1]], [[[2], []]], "candidate 1 of prompt 0 is empty"),
        ([[]], [[[2]]], "prompt 0 is empty"),
        ([[1]], [[]], "no candidates"),
        ([[1], [2]], [[[2]]], "2 prompts but 1 menus"),
        (["hello"], [["yes"]], "token ids"),
        ([[1] * 4096], [[[2]]], "4,097 tokens, and the model's context is 4,096"),
        ([[1], [1]], [[[2]], [[2], [3, -100]]], "candidate 1 of prompt 1 has -100 at position 1, .* label"),
        ([[1, -1]], [[[2]]], "prompt 0 has -1 at position 1, outside the model's vocabulary"),
        ([[1]], [[[2, 10**6]]], "candidate 0 of prompt 0 has 1000000 .* vocabulary"),
        ([[1]], torch.tensor([[[2.0]]]), "candidate 0 of prompt 0 has 2.0 .* a float"),
        ([[True]], [[[2]]], "prompt 0 has True .* a bool"),
        ([torch.tensor([[1, 2]])], [[[2]]], r"prompt 0 has \[1, 2\] .* a list"),
        ([[1]], [[2, 3]], "candidate 0 of prompt 0 is 2, not a list"),
        ([[1]], [None], "the menu of prompt 0 is None"),
    ],
)
def test_bad_input_is_refused(prompts, candidates, cause):
    with pytest.raises(UserError, match=cause):
        score_candidates(model_named("llama"), prompts, candidates)


def test_arrays_tensors_and_their_elements_are_token_ids():
    prompts = [[1, 2], np.array([1, 2], np.uint16), list(torch.tensor([1, 2])), range(1, 3)]
    menus = [[[3], [4]], np.array([[3], [4]]), torch.tensor([[3], [4]]), [(np.int32(3),), [4]]]
    first, *others = score_candidates(model_named("llama"), prompts, menus)
    assert all(torch.equal(first, other) for other in others)


def test_a_float32_model_under_autocast_is_packed_and_keeps_its_gradients():
    model = tiny.model()
    with torch.autocast("cpu"):
        (scores,) = score_candidates(model, [[1, 2, 3]], [[[4, 5], [6]]])
    assert longest_packable(model) > 0
    assert gradient(model, scores).any()


def test_entries_share_their_prompt():
    prompt = list(range(1000))
    entries = in_tree_order(entries_of(prompt, [[1], [2, 3]]) + entries_of(prompt, [[4]]))
    assert len(entries) == 3 and len({id(entry.prompt) for entry in entries}) == 1
