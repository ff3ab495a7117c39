import numpy as np
import pytest
import torch

import dining_exact
from fullgroup.config.dining import Philosopher, Rewards
from fullgroup.dining.curriculum import training_games
from fullgroup.dining.game import Game
from fullgroup.dining.objectives import full_group_loss, grpo_loss
from fullgroup.dining.policy_table import episode_keys, play_table
from fullgroup.dining.rewards import load_reward, welfare


def gradient(loss, scores, *arguments):
    leaf = torch.tensor(scores, requires_grad=True)
    value, metrics = loss(leaf.log_softmax(dim=1), *arguments)
    return torch.autograd.grad(value, leaf)[0].numpy(), metrics


def softmax(scores):
    return torch.tensor(scores).softmax(dim=1).numpy()


@pytest.mark.parametrize(
    "game", [Game(3, 4), pytest.param(Game(3, 3, "simultaneous"), marks=pytest.mark.slow)], ids=str
)
def test_full_group_gradient_matches_finite_differences(game):
    # Grabby, so that many episodes deadlock and the slots after a deadlock matter.
    scores = np.random.default_rng(0).normal(size=(game.rows, 5)) * 0.5 + [1.5, 1, 0, 0, 0]
    deadlock, _, base = dining_exact.expectation(game, softmax(scores))
    assert deadlock > 0.2
    exact = np.zeros_like(scores)
    for entry in np.ndindex(scores.shape):
        moved = scores.copy()
        moved[entry] += 1e-6
        exact[entry] = (dining_exact.expectation(game, softmax(moved))[2] - base) / 1e-6
    estimate, metrics = gradient(full_group_loss, scores, game, welfare, episode_keys(game, range(600_000)))
    assert np.linalg.norm(estimate + exact) < 0.03 * np.linalg.norm(exact)
    assert metrics["reward"] == pytest.approx(base, abs=0.002)


def test_grpo_gradient_worked_by_hand():
    game = Game(3, 5)
    scores = np.random.default_rng(1).normal(size=(game.rows, 5)) + [1.5, 0.5, 0, 0, 0]
    keys, policy = episode_keys(game, range(16)), softmax(scores)
    episodes = play_table(game, policy, keys)
    lengths, rewards = episodes.played.sum(axis=0), welfare(episodes.outcomes)
    assert len(set(lengths)) > 1
    expected = np.zeros_like(scores)
    for episode in range(16):
        group = rewards[episode // 8 * 8 :][:8]
        advantage = (rewards[episode] - group.mean()) / (group.std(ddof=1) + 1e-4)
        for turn in range(lengths[episode]):
            row, action = episodes.observations[turn, episode], episodes.actions[turn, episode]
            expected[row] -= advantage * (np.eye(5)[action] - policy[row]) / lengths[episode] / 16
    assert expected.any()
    assert gradient(grpo_loss, scores, game, welfare, keys, 8)[0] == pytest.approx(expected)


def test_a_group_of_equal_rewards_is_dead():
    game = Game(3, 5)
    releases = np.tile([-50.0, -50, 0, -50, 0], (game.rows, 1))
    paper = load_reward(Rewards().used("paper"))
    estimate, metrics = gradient(grpo_loss, releases, game, paper, episode_keys(game, range(16)), 8)
    assert not estimate.any()
    assert metrics == {"reward": 1, "dead_groups": 1}


def test_a_curriculum_rotates_through_each_stages_sizes():
    stages = [
        {"steps": 1, "philosophers": [3], "rounds": 5},
        {"steps": 3, "philosophers": [4, 6], "rounds": 8},
    ]
    games = training_games(Philosopher(curriculum=stages), show_meals=False)
    assert games == [Game(3, 5), Game(4, 8), Game(6, 8), Game(4, 8)]
