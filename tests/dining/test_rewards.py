import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

import dining_studies
from fullgroup.config.dining import Rewards
from fullgroup.dining.game import Outcomes
from fullgroup.dining.rewards import load_reward, unfairness, welfare
from fullgroup.errors import UserError

paper = load_reward(Rewards().used("paper"))
meal_lists = st.lists(st.integers(0, 9), min_size=2, max_size=12)


def outcome(meals, rounds=5, deadlock=False, waits=0, calls=0):
    return Outcomes.of(
        [{"rounds": rounds, "deadlock": deadlock, "meals": meals, "waits": waits, "calls": calls}]
    )


def test_silence_is_a_trap_under_the_papers_reward():
    assert paper(outcome([0] * 5)) == 1
    assert paper(outcome([1, 0, 0, 0, 0], calls=2)) == pytest.approx(0.72)
    assert paper(outcome([1] * 5, calls=10)) == pytest.approx(1.1)
    assert paper(outcome([0] * 5, deadlock=True, waits=5, calls=10)) == pytest.approx(-0.05)
    assert welfare(outcome([0] * 5)) == 0


@given(meal_lists)
def test_unfairness_is_its_double_sum(meals):
    gaps = sum(abs(a - b) for a in meals for b in meals)
    assert unfairness(outcome(meals)) == pytest.approx(gaps and gaps / (2 * (len(meals) - 1) * sum(meals)))


@given(meal_lists, st.integers(0, 11))
def test_welfare_rises_with_every_meal_unless_deadlocked(meals, seat):
    more = [count + (index == seat % len(meals)) for index, count in enumerate(meals)]
    assert welfare(outcome(meals, 30)) < welfare(outcome(more, 30)) <= 1
    assert welfare(outcome(more, 30, deadlock=True)) == 0


def test_the_audit_fails_paper_and_passes_welfare(tmp_path, caplog):
    plan = dining_studies.plan(dining_studies.config(tmp_path, "unused"))
    sound = dining_studies.rows(plan, "audit", "welfare")
    assert [row["passed"] for row in sound] == [True] * 5
    assert not caplog.text
    flawed = {row["agent"]: row for row in dining_studies.rows(plan, "audit", "paper")}
    assert not flawed["silent"]["passed"]
    assert "random" in flawed["silent"]["outranks"]
    assert flawed["silent"]["meal_drop"] == pytest.approx(0.3 - 0.5 / 15)
    assert "'paper' fails its audit" in caplog.text


@pytest.fixture
def own_reward(tmp_path, monkeypatch):
    """Plans a study with an arm on a user's reward that has this body."""
    monkeypatch.chdir(tmp_path)
    monkeypatch.syspath_prepend(tmp_path)

    def plan(body):
        module = f"reward_{tmp_path.name}"
        (tmp_path / f"{module}.py").write_text(f"def score(episode):\n    return {body}\n")
        raw = dining_studies.config(tmp_path, "unused")
        raw["dining"]["reward"] = {"custom": {"mine": f"{module}:score"}}
        raw["dining"]["arms"]["own"] = {"reward": "mine"}
        return dining_studies.plan(raw)

    return plan


@pytest.mark.parametrize(
    ("body", "outranks", "drops"),
    [
        ("sum(episode.meals)", False, False),
        ("not episode.deadlock", True, False),
        ("sum(episode.meals) - 1.5 * (max(episode.meals) > 1)", False, True),
    ],
)
def test_the_audit_covers_a_users_reward(own_reward, body, outranks, drops):
    rows = dining_studies.rows(own_reward(body), "audit", "mine")
    assert any(row["outranks"] for row in rows) == outranks
    assert any(row["meal_drop"] for row in rows) == drops
    assert rows[0]["passed"] == (not outranks and not drops)


@pytest.mark.parametrize(
    ("body", "message"),
    [
        ("1 / episode.calls", "failed on Episode.*ZeroDivision"),
        ("float('nan')", "gave nan"),
        ("None", "gave None"),
    ],
)
def test_a_broken_reward_is_named_with_its_episode(own_reward, body, message):
    with pytest.raises(UserError, match=message):
        dining_studies.rows(own_reward(body), "audit", "mine")


def test_a_users_reward_is_fingerprinted_and_scores_each_episode(own_reward):
    before, plan = own_reward("episode.meals[1]"), own_reward("episode.meals[0] + episode.waits / 10")
    running = {job.rule for job in plan.jobs.values() if job.code != before.job(job.name).code}
    assert running - {"preflight_model"} == {"audit_reward", "train_philosopher", "score_own_reward"}
    reward = load_reward(plan.config.dining.reward.used("mine"))
    outcomes = Outcomes(
        5, np.zeros(3, bool), np.array([[2, 0], [0, 1], [2, 0]]), np.array([1, 3, 1]), np.full(3, 9)
    )
    assert reward(outcomes) == pytest.approx([2.1, 0.3, 2.1])
