from itertools import product
from pkgutil import resolve_name

import numpy as np
import pytest
import torch
from hypothesis import given
from hypothesis import strategies as st

from fullgroup.config.objectives import OBJECTIVES, Objective
from fullgroup.config.policies import load_policy
from fullgroup.config.training import MenuTraining
from fullgroup.errors import UserError
from fullgroup.training.advantages import group_advantages
from fullgroup.training.arguments import FGPOConfig
from fullgroup.training.checkpoints import checkpoint_rows, checkpoint_steps
from fullgroup.training.objectives import fgpo_loss, grpo_loss
from fullgroup.training.order import batch_at

menus = st.lists(st.tuples(st.floats(-3, 3), st.floats(-1, 1)), min_size=1, max_size=4)


def unpack(menu):
    scores, rewards = torch.tensor(menu, dtype=torch.float64).T
    return scores.clone().requires_grad_(), rewards


@given(menus)
def test_the_gradient_is_q_times_the_advantage(menu):
    scores, rewards = unpack(menu)
    (gradient,) = torch.autograd.grad(-fgpo_loss(scores.log_softmax(0), rewards, 0), scores)
    q = scores.detach().softmax(0)
    torch.testing.assert_close(gradient, q * (rewards - q @ rewards))


@given(menus)
def test_the_optimum_is_the_softmax_of_reward_over_the_bonus(menu):
    _, rewards = unpack(menu)
    scores = (rewards / 0.3).requires_grad_()
    (gradient,) = torch.autograd.grad(fgpo_loss(scores.log_softmax(0), rewards, 0.3), scores)
    assert gradient.abs().max() < 1e-12


@given(menus, st.integers(2, 3))
def test_the_sampled_gradient_averages_to_a_fixed_share_of_the_exact_one(menu, size):
    scores, rewards = unpack(menu)
    log_q = scores.log_softmax(0)
    groups = torch.tensor(list(product(range(len(menu)), repeat=size)))
    centred = rewards[groups] - rewards[groups].mean(1, keepdim=True)
    expected_loss = log_q.detach()[groups].sum(1).exp() @ grpo_loss(log_q, groups, centred, 0)
    (sampled,) = torch.autograd.grad(expected_loss, scores, retain_graph=True)
    (exact,) = torch.autograd.grad(fgpo_loss(log_q, rewards, 0), scores)
    torch.testing.assert_close(sampled, exact * (size - 1) / size)


def test_the_policy_uses_the_mean_token_score():
    q = load_policy("mean").log_q(torch.tensor([-2.0, -8.0, -3.0]), [[1], [2] * 4, [3]], 0.5).exp()
    assert q.tolist() == pytest.approx(np.array([1, 1, np.exp(-2)]) / (2 + np.exp(-2)))


def test_a_group_of_equals_is_dead_even_after_rounding():
    advantages, dead = group_advantages([[0.1 + 0.2, 0.3, 0.3], [0, 0, 0], [1, 2, 3]])
    assert dead.tolist() == [True, True, False]
    assert not advantages[:2].any()
    assert advantages[2] == pytest.approx([-1, 0, 1], abs=2e-4)


@given(st.integers(1, 20), st.integers(1, 20), st.integers(0, 5))
def test_each_pass_visits_every_example_once(count, size, seed):
    visits = [index for step in range(2 * count) for index in batch_at(step, size, count, seed)]
    assert sorted(visits[:count]) == sorted(visits[count : 2 * count]) == list(range(count))


def test_the_best_dev_score_is_selected_and_ties_go_to_the_tie_breaker():
    assert checkpoint_steps(7, 3) == [3, 6, 7]
    training = [{"step": step, "reward": -abs(step - 4)} for step in range(1, 8)]
    rows = checkpoint_rows("a", 0, {3: (0.8, -3), 6: (0.8, -1), 7: (0.7, 0)}, training)
    assert [[row["step"] for row in rows if row[flag]] for flag in ("selected", "final", "peak")] == [
        [6],
        [7],
        [3],
    ]


def test_every_objective_of_the_table_is_wired():
    for objective in OBJECTIVES:
        assert all(callable(resolve_name(path)) for path in objective.code())
        assert set(objective.settings) <= MenuTraining.model_fields.keys()


def test_a_name_without_code_is_an_error():
    with pytest.raises(ValueError, match="'new' needs a loss"):
        Objective("new", "has no code")
    with pytest.raises(UserError, match="one of fgpo, .* got 'dpo'"):
        FGPOConfig(objective="dpo")
    with pytest.raises(ValueError, match="objective"):
        MenuTraining(objective="format")
