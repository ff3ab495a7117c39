"""The constrained policy against masked decoding, one token at a time."""

from functools import cache

import pytest
import torch
from hypothesis import given, settings
from hypothesis import strategies as st
from peft import LoraConfig, PromptTuningConfig, get_peft_model

import tiny
from fullgroup.errors import UserError
from fullgroup.models.scoring.forks import ForkQuery, score_forks
from fullgroup.models.scoring.logits import output_layer
from fullgroup.models.scoring.menu_tree import MenuTree
from fullgroup.models.scoring.probe import longest_packable
from plain_scores import MODELS, gradient, masked_decoding, model_named, next_logits, one_at_a_time

END = 2
tokens = lambda least, most: st.lists(st.sampled_from([5, 40, 300]), min_size=least, max_size=most)  # noqa: E731
menus = st.lists(tokens(0, 4).map(lambda entry: [*entry, END]), min_size=1, max_size=6)
batches = st.lists(st.tuples(tokens(1, 7), menus), min_size=1, max_size=3)

OUTPUT_LAYERS = {
    "capped": lambda: tiny.model("gemma2", final_logit_softcapping=2.0),
    "scaled": lambda: tiny.model("granite", logits_scaling=4.0),
    "with a bias": lambda: biased(tiny.model("phi")),
    "adapted": lambda: get_peft_model(
        tiny.model(), LoraConfig(target_modules=["lm_head", "q_proj"], init_lora_weights=False)
    ),
    "after virtual tokens": lambda: get_peft_model(
        tiny.model(), PromptTuningConfig(task_type="CAUSAL_LM", num_virtual_tokens=3)
    ),
}


def biased(model):
    torch.nn.init.normal_(model.lm_head.bias)
    return model


@cache
def any_model(name):
    return model_named(name) if name in MODELS else OUTPUT_LAYERS[name]().eval()


def assert_same(model, found, expected):
    torch.testing.assert_close(found, expected, atol=1e-4, rtol=0)
    wanted = gradient(model, expected)
    assert (gradient(model, found) - wanted).norm() <= 1e-4 * wanted.norm() + 1e-4


@pytest.mark.parametrize("name", [*MODELS, *OUTPUT_LAYERS])
@settings(max_examples=10)
@given(
    batch=batches,
    budget=st.sampled_from([1, 6, 1024]),
    temperature=st.sampled_from([0.5, 1.0]),
    follows=st.booleans(),
)
def test_probabilities_and_gradients_are_those_of_masked_decoding(name, batch, budget, temperature, follows):
    model, trees = any_model(name), [MenuTree.of(menu) for _, menu in batch]
    queries = [
        ForkQuery(prompt, tree, tree.paths[-1] if follows else ())
        for (prompt, _), tree in zip(batch, trees, strict=True)
    ]
    found = [logits.log_policy(temperature) for logits in score_forks(model, queries, budget)]
    assert [log_q.exp().sum().item() for log_q in found] == pytest.approx([1] * len(batch), abs=1e-5)
    expected = [masked_decoding(model, prompt, menu, temperature) for prompt, menu in batch]
    assert_same(model, torch.cat(found), torch.cat(expected))


@pytest.mark.parametrize("name", ["llama", "convolutional", "capped"])
@settings(max_examples=8)
@given(prompt=tokens(1, 7), menu=menus, budget=st.sampled_from([1, 1024]))
def test_the_followed_entry_has_its_score_and_its_mass(name, prompt, menu, budget):
    model, tree, entry = any_model(name), MenuTree.of(menu), menu[0]
    (logits,) = score_forks(model, [ForkQuery(prompt, tree, tree.paths[0])], budget)
    mass = sum(
        next_logits(model, prompt + entry[:depth])
        .log_softmax(0)[list({other[depth] for other in menu if other[:depth] == entry[:depth]})]
        .logsumexp(0)
        for depth in range(len(entry))
    )
    found = torch.stack([logits.scores()[0], logits.log_mass(0)])
    assert_same(model, found, torch.stack([one_at_a_time(model, prompt, entry), mass]))


def test_tails_are_not_fed_and_the_output_layer_gets_only_the_followed_entry():
    model, fed, read = tiny.model(), [], []
    assert longest_packable(model) and output_layer(model)
    model.register_forward_pre_hook(lambda _, a, k: fed.append(k["input_ids"][0].tolist()), with_kwargs=True)
    model.lm_head.register_forward_hook(lambda _, a, logits: read.append(logits[..., 0].numel()))
    tree = MenuTree.of([[7, 8, 9, 20, 21, END], [7, 8, 10, 22, END], [11, 23, 24, 25, END]])
    score_forks(model, [ForkQuery([1, 3], tree)])
    assert (fed, sum(read)) == ([[1, 3, 7, 8]], 0)
    score_forks(model, [ForkQuery([1, 3], tree, tree.paths[1])])
    assert (fed[1:], sum(read)) == ([[1, 3, 7, 8, 10, 22]], 5)


def test_an_entry_that_another_continues_is_refused():
    (logits,) = score_forks(model_named("llama"), [ForkQuery([1], MenuTree.of([[7, 8], [7]]))])
    with pytest.raises(UserError, match="candidate 1 is the start of another"):
        logits.log_policy(1.0)


def test_a_menu_first_seen_in_inference_mode_can_be_trained_on():
    model, menu = model_named("llama"), [[17, END], [18, END]]
    with torch.inference_mode():
        score_forks(model, [ForkQuery([1], MenuTree.of(menu))])
    (logits,) = score_forks(model, [ForkQuery([1], MenuTree.of(menu))])
    assert_same(model, logits.log_policy(1.0), masked_decoding(model, [1], menu))
