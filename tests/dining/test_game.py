import json

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

import dining_exact
import studies
from fullgroup.dining.agents import reference_policy
from fullgroup.dining.game import ACTIONS, HOLDS_BOTH, NO_CALL, WAIT, Game, TableState, most_meals
from fullgroup.dining.policy_table import episode_keys, play_table, uniforms
from fullgroup.dining.rewards import welfare

ORDERS = ["turns", "simultaneous"]
games = st.builds(Game, st.integers(2, 7), st.integers(2, 12), st.sampled_from(ORDERS), st.booleans())
EXACT = [
    ("random", Game(3, 5), (0.192813, 0.744233, 0.167303)),
    ("random", Game(5, 5), (0.024841, 1.324688, 0.184638)),
    ("random", Game(3, 5, "simultaneous"), (0.191385, 0.746835, 0.167472)),
    *[("greedy", Game(n, 4, order), (1, 0, 0)) for n in (2, 7) for order in ORDERS],
    *[("ordered", Game(5, 5, order), (0, 2, 0.282843)) for order in ORDERS],
    ("ordered", Game(5, 10), (0, 8, 0.642069)),
    ("ordered", Game(15, 10), (0, 9, 0.252513)),
    ("silent", Game(5, 5), (0, 0, 0)),
]


def holders_at(table):
    seats = len(table.left)
    claims = [
        [seat for seat, held in ((fork, table.left), ((fork - 1) % seats, table.right)) if held[seat, 0]]
        for fork in range(seats)
    ]
    assert all(len(claim) <= 1 for claim in claims), "a fork has two holders"
    return tuple(claim[0] if claim else None for claim in claims)


@pytest.mark.parametrize(("agent", "game", "known"), EXACT)
def test_exact_values(agent, game, known):
    policy = reference_policy(agent, game)
    assert dining_exact.expectation(game, policy) == pytest.approx(known, abs=1e-6)
    outcomes = play_table(
        game, policy, episode_keys(game, range(200_000 if agent == "random" else 2))
    ).outcomes
    samples = (outcomes.deadlock, outcomes.meals.sum(axis=1), welfare(outcomes))
    for sample, value in zip(samples, known, strict=True):
        assert sample.mean() == pytest.approx(value, abs=4 * sample.std() / len(sample) ** 0.5 + 1e-6)


@studies.needs_shared
def test_every_step_of_dpbench():
    lines = (studies.SHARED / "data/dpbench_episodes.jsonl").read_text().splitlines()
    assert len(lines) == 281
    for episode in map(json.loads, lines):
        table = TableState(Game(episode["philosophers"], 2), 1)
        for step in episode["steps"]:
            actions = [np.array([ACTIONS.index(name)]) for name in step["actions"]]
            if episode["order"] == "simultaneous":
                table.act(step["seats"], actions)
            else:
                for seat, action in zip(step["seats"], actions, strict=True):
                    table.act([seat], [action])
            assert list(holders_at(table)) == step["holders"]
            assert table.meals[:, 0].tolist() == step["meals"]
        assert table.deadlocked()[0] == episode["deadlock"]


@given(st.integers(2, 6), st.booleans(), st.integers(0, 2**32))
def test_a_fork_has_one_holder_and_meals_never_fall(seats, together, seed):
    rng, table = np.random.default_rng(seed), TableState(Game(seats, 2), 1)
    holders, meals = (None,) * seats, (0,) * seats
    for turn in range(60):
        acting = range(seats) if together else [turn % seats]
        assert [table.observe(seat)[0] for seat in acting] == [dining_exact.row(holders, s) for s in acting]
        actions, before = rng.choice(5, (len(acting), 1), p=[0.3, 0.3, 0.2, 0.1, 0.1]), table.meals.copy()
        table.act(acting, list(actions))
        holders, meals = dining_exact.step(holders, meals, dict(zip(acting, actions[:, 0], strict=True)))
        assert (holders_at(table), tuple(table.meals[:, 0])) == (holders, meals)
        assert (table.meals >= before).all()


@given(games, st.integers(0, 2**32))
def test_turns_account_for_outcomes(game, seed):
    policy = np.random.default_rng(seed).dirichlet([2, 2, 0.5, 0.5, 0.5], game.rows)
    episodes = play_table(game, policy, episode_keys(game, range(40), seed))
    outcomes, played = episodes.outcomes, episodes.played
    eaten = (episodes.holds == HOLDS_BOTH).reshape(game.rounds, game.philosophers, -1)
    assert (outcomes.meals == eaten.sum(axis=0).T).all()
    assert outcomes.meals.max() <= most_meals(game.rounds)
    assert (played.sum(axis=0) % game.philosophers == 0).all()
    assert played[:, ~outcomes.deadlock].all()
    assert ((played & (episodes.actions == WAIT)).sum(axis=0) == outcomes.waits).all()
    assert ((played & (episodes.actions == NO_CALL)).sum(axis=0) + outcomes.calls == played.sum(axis=0)).all()
    last = played[:, 0].sum() - 1
    seen = game.observation(int(episodes.observations[last, 0]))
    so_far = eaten[: last // game.philosophers, -1, 0].sum()
    assert (seen.seat, seen.meals) == (game.philosophers - 1, so_far if game.show_meals else None)


def test_an_episode_does_not_depend_on_its_batch():
    game = Game(4, 6)
    policy = reference_policy("random", game)
    whole, part = (
        play_table(game, policy, episode_keys(game, span, 1)) for span in (range(50), range(30, 35))
    )
    assert (whole.actions[:, 30:35] == part.actions).all()


def test_random_numbers_are_uniform_and_independent():
    keys = episode_keys(Game(2, 2), range(50_001))
    draws = np.array(
        [uniforms(keys[1:], 0), uniforms(keys[1:], 1), uniforms(keys[:-1], 0), uniforms(keys[:-1], 1)]
    )
    assert np.corrcoef(draws) == pytest.approx(np.eye(4), abs=0.02)
    assert np.histogram(draws, 10, (0, 1))[0] == pytest.approx([20_000] * 10, rel=0.03)


@pytest.mark.parametrize(("seats", "least"), [(5, 0.85), (10, 0.88), (15, 0.88)])
def test_best_table(seats, least):
    game = Game(seats, 10)
    deadlock, _, score = dining_exact.expectation(game, reference_policy("best_table", game))
    assert deadlock == 0
    assert score >= least
