"""A head's losses on a batch are the objectives' own on each menu, whatever the menus leave out."""

from types import SimpleNamespace

import numpy as np
import pytest
import torch

from fullgroup.config.objectives import arm_objectives, find_objective
from fullgroup.config.training import MenuTraining
from fullgroup.training import objectives
from fullgroup.training.heads.losses import LOSSES, NEVER, Batch
from fullgroup.training.heads.search import settings_to_try
from fullgroup.training.scored_menu import ScoredMenu

REWARDS = torch.tensor([[1, 0, 0.5, 9], [-2, -2, -2, -2], [9, 0.25, 3, 3.0]])
OFFERED = REWARDS != 9
LOGITS = torch.tensor(np.random.default_rng(0).normal(size=(3, 2, 4)), dtype=torch.float32)
BONUS = torch.tensor([0.0, 0.3])


def losses(name, logits=LOGITS, copies=1, **arm):
    offered = OFFERED[:, None].repeat(copies, 1, 1)
    log_q = logits.repeat(copies, 1, 1).masked_fill(~offered, NEVER).log_softmax(-1)
    rng, rewards = np.random.default_rng(0), REWARDS[:, None].repeat(copies, 1, 1) * offered
    batch = Batch(log_q, rewards, offered, torch.tensor(rng.random(3 * copies)).float(), rng, {})
    return LOSSES[name](batch, MenuTraining(policy="head", **arm), BONUS).unflatten(0, (copies, 3)).mean(0)


def menus(logits=LOGITS):
    for row, head in np.ndindex(3, 2):
        log_q, rewards = logits[row, head, OFFERED[row]].log_softmax(-1), REWARDS[row, OFFERED[row]].numpy()
        menu = ScoredMenu(None, log_q, log_q, rewards, np.random.default_rng(row), {})
        yield menu, SimpleNamespace(entropy_bonus=BONUS[head].item(), num_generations=4000)


@pytest.mark.parametrize(
    ("name", "own"), [("fgpo", "fgpo"), ("log_reward", "log_reward"), ("k_subset", "fgpo")]
)
def test_the_exact_objectives_and_their_gradients(name, own):
    logits = LOGITS.clone().requires_grad_()
    found = losses(name, logits, k=4).flatten()
    wanted = torch.stack([getattr(objectives, own)(*menu) for menu in menus(logits)])
    torch.testing.assert_close(found, wanted)
    torch.testing.assert_close(*(torch.autograd.grad(one.sum(), logits) for one in (found, wanted)))


def test_grpo_with_a_large_group():
    wanted = torch.stack([objectives.grpo(*menu) for menu in menus()])
    torch.testing.assert_close(losses("grpo", group_size=4000).flatten(), wanted, atol=0.05, rtol=0.05)


def test_sft_imitates_each_best_entry_equally_or_by_the_softmax():
    for target, odds in ("best", lambda r: 1.0 * (r == r.max())), ("softmax", np.exp):
        wanted = [np.average(-menu.log_q, weights=odds(menu.rewards)) for menu, _ in menus()]
        np.testing.assert_allclose(losses("sft", copies=4000, sft_target=target).flatten(), wanted, atol=0.03)


def test_dpo_sets_a_best_entry_against_a_worse_one():
    def mean_loss(log_q, rewards):
        margins = log_q[rewards == rewards.max(), None] - log_q[rewards < rewards.max()]
        return -torch.nn.functional.logsigmoid(2 * margins).mean().nan_to_num()

    wanted = [mean_loss(menu.log_q, menu.rewards) for menu, _ in menus()]
    np.testing.assert_allclose(losses("dpo", copies=4000, dpo_beta=2).flatten(), wanted, atol=0.05)


def test_every_objective_has_a_loss_and_an_equal_search():
    names = [name for name in arm_objectives("menu") if find_objective(name).learns]
    assert set(names) == set(LOSSES)
    for name in names:
        assert (
            len(settings_to_try(MenuTraining(policy="head", objective=name), find_objective(name), 1)) == 12
        )
