"""What each policy trains, and that the trained model says its choice."""

import math
from types import SimpleNamespace

import numpy as np
import pytest
import torch
from hypothesis import given
from hypothesis import strategies as st
from peft import AutoPeftModelForCausalLM, LoraConfig

import routing
import tiny
from fullgroup import FGPOConfig, FGPOTrainer, rank_candidates
from fullgroup.config.objectives import find_objective, loss_objectives
from fullgroup.errors import UserError
from fullgroup.models.prompts.rendering import Renderer
from fullgroup.training import visits
from fullgroup.training.examples import Example, pack_menu
from fullgroup.training.objectives import ScoredMenu, fgpo, log_reward
from plain_scores import masked_decoding, model_named, one_at_a_time

ROW = routing.rows()[0]


def trained(folder, model, rows, steps, **settings):
    args = FGPOConfig(
        str(folder), learning_rate=0.01, max_steps=steps, save_strategy="no", disable_tqdm=True, **settings
    )
    lora = LoraConfig(r=16, lora_alpha=32, target_modules="all-linear", task_type="CAUSAL_LM")
    trainer = FGPOTrainer(str(model), args, rows, peft_config=lora)
    trainer.train()
    return trainer


def visit(objective, rewards=ROW["rewards"], step=0, **settings):
    args = FGPOConfig("unused", objective=objective, **settings)
    example = Example(*pack_menu(Renderer(tiny.tokenizer()).row_menu(ROW)), np.array(rewards, float))
    losses = visits.MenuLosses(model_named("llama"), args, find_objective(objective), 1024, step, 10)
    ((found,),) = losses.by_pack([(0, example)])
    return found


@pytest.mark.parametrize(
    "settings",
    [
        {"policy": "constrained"},
        {"policy": "constrained", "objective": "log_reward"},
        {"policy": "mean", "stay_on_menu": True},
    ],
)
def test_the_model_generates_its_choice_through_plain_peft(tmp_path, tiny_model, settings):
    history = trained(tmp_path, tiny_model, routing.rows(), 80, **settings).state.log_history
    model = AutoPeftModelForCausalLM.from_pretrained(tmp_path)
    for text, best in routing.requests()[::3]:
        assert routing.generated(model, tiny.tokenizer(), routing.chat(text)) == routing.MENU[best]
    assert history[-2]["menu_mass"] > 3 * history[0]["menu_mass"]


def test_the_entry_that_is_best_on_average_wins_though_it_is_never_the_best(tmp_path, tiny_model):
    rows = [ROW | {"rewards": rewards} for rewards in ([1, 0, 0.8, 0], [0, 0, 0.8, 1])]
    model = trained(tmp_path, tiny_model, rows, 60, policy="constrained").model
    assert routing.generated(model, tiny.tokenizer(), ROW["prompt"]) == "right"


@pytest.mark.parametrize("objective", ["fgpo", "log_reward"])
def test_the_rewards_unit_changes_nothing(tmp_path, tiny_model, objective):
    def entropy(unit):
        rows = [row | {"rewards": [unit * reward for reward in row["rewards"]]} for row in routing.rows()]
        settings = {"policy": "constrained", "objective": objective, "entropy_bonus": 0, "max_grad_norm": 0}
        return trained(tmp_path, tiny_model, rows, 3, **settings).evaluate(rows)["eval_entropy"]

    assert entropy(100) == pytest.approx(entropy(1), rel=1e-2)


def test_the_loss_and_the_ranking_are_those_of_masked_decoding():
    prompt, menu = Renderer(tiny.tokenizer()).row_menu(ROW)
    q = masked_decoding(model_named("llama"), prompt, menu, 0.7).exp().detach()
    loss, metrics = visit("fgpo", policy="constrained", temperature=0.7, stay_on_menu=False)
    expected = (q @ torch.tensor(ROW["rewards"])).item()
    assert loss.item() == pytest.approx(-expected + 0.03 * (q @ q.log()).item(), abs=1e-5)
    assert metrics["reward"] == pytest.approx(expected, abs=1e-5)
    ranked = rank_candidates(
        model_named("llama"), ROW["prompt"], routing.MENU, tiny.tokenizer(), 0.7, policy="constrained"
    )
    assert dict(ranked) == pytest.approx(dict(zip(routing.MENU, q.tolist(), strict=True)), abs=1e-5)


@pytest.mark.parametrize("policy", ["mean", "constrained"])
def test_imitation_of_one_right_entry_is_its_next_token_loss_and_falls_to_nothing(policy):
    prompt, menu = Renderer(tiny.tokenizer()).row_menu(ROW)
    plain = visit("fgpo", [3, 1, 1, 1], policy=policy, stay_on_menu=False)[0].item()
    settings = {"policy": policy, "stay_on_menu": True, "menu_weight": 0, "imitation_weight": 1}
    added = [visit("fgpo", [3, 1, 1, 1], step, **settings)[0].item() - plain for step in (0, 10)]
    assert added == pytest.approx(
        [-2 * one_at_a_time(model_named("llama"), prompt, menu[0]).item(), 0], abs=1e-4
    )


def test_the_logged_mass_is_the_chance_of_a_reply_on_the_menu():
    prompt, menu = Renderer(tiny.tokenizer()).row_menu(ROW)
    chance = sum(one_at_a_time(model_named("llama"), prompt, entry).exp().item() for entry in menu)
    assert math.log(visit("fgpo", policy="mean")[1]["menu_mass"]) == pytest.approx(math.log(chance), abs=1e-4)


@pytest.mark.parametrize("step", range(4))
def test_a_sampled_objective_is_not_told_the_best_entry(step):
    def added(rewards):
        on, off = (
            visit("grpo", rewards, step, policy="constrained", stay_on_menu=stay)[0] for stay in (True, False)
        )
        return (on - off).item()

    assert added([1, 0, 0, 0]) == pytest.approx(added([0, 0, 1, 0]), abs=1e-5) != 0


@pytest.mark.parametrize("objective", loss_objectives())
def test_every_objective_has_a_gradient_under_the_constrained_policy(objective):
    loss, metrics = visit(objective, policy="constrained", stay_on_menu=False, k=2)
    (gradient,) = torch.autograd.grad(loss, model_named("llama").model.norm.weight)
    assert gradient.isfinite().all() and gradient.any()
    assert not metrics if objective == "sft" else 0 < metrics["menu_mass"] < 1


@given(st.lists(st.tuples(st.floats(-5, 5), st.integers(-3, 3)), min_size=2, max_size=8))
def test_log_reward_is_fgpos_gradient_over_the_expected_scaled_reward(entries):
    logits = torch.tensor([logit for logit, _ in entries], dtype=torch.float64, requires_grad=True)
    rewards = np.array([reward for _, reward in entries], float)

    def slope(objective, rewards):
        menu = ScoredMenu(None, None, logits.log_softmax(0), rewards, None, {})
        return torch.autograd.grad(objective(menu, SimpleNamespace(entropy_bonus=0)), logits)[0]

    if not np.ptp(rewards):
        assert not slope(log_reward, rewards).any()
        return
    scaled = (rewards - rewards.min()) / np.ptp(rewards)
    expected = slope(fgpo, scaled) / (logits.softmax(0).detach() @ torch.tensor(scaled))
    torch.testing.assert_close(slope(log_reward, rewards), expected)


@pytest.mark.parametrize(
    "settings", [{"policy": "masked"}, {"menu_weight": -1}, {"imitation_weight": math.nan}]
)
def test_a_wrong_setting_is_named(settings):
    with pytest.raises(UserError, match=next(iter(settings))):
        FGPOConfig("unused", **settings)
