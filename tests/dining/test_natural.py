import numpy as np
import pytest

import dining_exact
import dining_studies
import tiny
from dining_studies import rows
from fullgroup.config.dining import Dining, Philosopher
from fullgroup.config.load import validate
from fullgroup.dining.curriculum import training_games, training_mixes
from fullgroup.dining.game import LEFT, NO_CALL, VIEWS, Game, Outcomes
from fullgroup.dining.natural import Credit, best_bare_table, credit, natural_target
from fullgroup.dining.policy_table import Company, episode_keys, play_table
from fullgroup.dining.rewards import welfare
from fullgroup.errors import UserError

ORDERS = ["turns", "simultaneous"]
TOOL_TEMPLATE = "{% for tool in tools or [] %}{{ tool.function.name }} {% endfor %}" + tiny.TEMPLATE.replace(
    "{{ message.content }}",
    "{{ message.content }}{% for call in message.tool_calls or [] %}"
    "<function={{ call.function.name }}>{% endfor %}",
)


@pytest.mark.parametrize("order", ORDERS)
def test_the_target_is_that_of_the_exact_advantages_and_visits(order):
    game, episodes, step, prior = Game(3, 3, order), 400_000, 20, 5
    policy = np.random.default_rng(0).dirichlet([4, 4, 1, 1, 1], game.rows)
    keys = episode_keys(game, range(episodes), "test")
    target = natural_target(np.log(policy), credit(game, policy, welfare, keys), step, prior)
    visits, drawn = dining_exact.visits(game, policy), episodes / game.turns
    for row in (common := np.argsort(-visits)[:8]):
        slopes = []
        for action in range(NO_CALL):  # towards one action, welfare's slope is its summed advantage
            moved = policy.copy()
            moved[row] += 1e-6 * (np.eye(5)[action] - policy[row])
            slopes.append(
                (dining_exact.expectation(game, moved)[2] - dining_exact.expectation(game, policy)[2]) / 1e-6
            )
        exact = policy[row, :NO_CALL] * np.exp(
            step * drawn * np.array(slopes) / (drawn * visits[row] + prior)
        )
        assert target[row] == pytest.approx([*exact / exact.sum(), 0], abs=0.025)
    before = policy[:, :NO_CALL] / policy[:, :NO_CALL].sum(axis=1, keepdims=True)
    assert abs(target[:, :NO_CALL] - before)[common].max() > 0.1


def test_a_model_that_makes_no_call_is_not_held_to_the_call_that_is_easiest_to_spell():
    logs = np.array([[-20.0, -60, -70, -80, 0], np.log([0.6, 0.1, 0.05, 0.05, 0.2])])
    target = natural_target(logs, Credit(np.zeros((2, 5)), np.ones(2)), 80, 5)
    assert target == pytest.approx(np.array([[0.25] * 4 + [0], [0.75, 0.125, 0.0625, 0.0625, 0]]))


def test_restarts_find_the_table_in_which_seats_take_roles():
    game = Game(5, 10, "simultaneous")
    table = best_bare_table({game: None}, welfare, 4, 0)
    assert welfare(play_table(game, table, episode_keys(game, range(200), "t")).outcomes).mean() > 0.955


def test_roles_that_repeat_feed_every_seat_of_a_large_table():
    game = Game(6, 10, "simultaneous")
    table = best_bare_table({game: None}, welfare, 3, 0, periods=[3, 3])
    assert welfare(play_table(game, table, episode_keys(game, range(200), "t")).outcomes).mean() > 0.98


@pytest.mark.parametrize(("seats", "counts"), [([3, 5], False), ([5, 6], True)])
def test_role_periods_count_only_past_five_seats(seats, counts):
    given = {"model": "m", "objective": "natural", "teaching_steps": 2, "philosophers": seats}
    arm = Dining(arms={"a": given}).arms["a"]
    assert ("role_periods" in arm.used()) == bool(arm.periods_at(max(seats))) == counts


def test_a_partner_takes_one_seat_and_its_turns_earn_the_policy_no_credit():
    game, keys = Game(3, 4), episode_keys(Game(3, 4), range(3000), "t")
    silent, grabbing = (np.eye(5)[np.full(game.rows, action)] for action in (NO_CALL, LEFT))
    played = play_table(game, silent, keys, company := Company(grabbing[None], 0.4))
    grabs = (played.actions[:3] == LEFT).sum(axis=0)
    assert grabs.max() == 1 and grabs.mean() == pytest.approx(0.4, abs=0.03)
    assert (played.played == (played.actions == NO_CALL)).all()
    visits = credit(game, silent, welfare, keys, company).visits
    holding_left = np.arange(game.rows) % VIEWS // 3 == 1
    assert not visits[holding_left].any() and visits.sum() / 3000 == pytest.approx(1 - 0.4 / 3, abs=0.03)


def test_an_arm_trains_on_its_mix_and_is_selected_on_it():
    stage = {"steps": 8, "philosophers": [3, 4], "rounds": [4, 6]}
    own = {"curriculum": [stage], "turn_orders": ORDERS}
    arms = {"mix": own, "set": own | {"evaluation": {"sweep": {"rounds": [9]}}}, "grid": {"rounds": [3, 7]}}
    arms = Dining(training={"model": "m"}, arms=arms).arms
    games = {Game(seats, rounds, order) for seats in (3, 4) for rounds in (4, 6) for order in ORDERS}
    assert set(training_games(arms["mix"], False)) == games
    assert set(training_mixes(arms["mix"], False)[1]) == {game for game in games if game.philosophers == 4}
    assert {Game(*game) for game in arms["mix"].evaluation.sweep.counts()} == games
    assert (arms["set"].evaluation.sweep.rounds, arms["grid"].evaluation.sweep.rounds) == ([9], [3, 7])
    assert arms["mix"].needs_order and not Philosopher().needs_order


@pytest.mark.parametrize(
    ("arm", "cause"),
    [
        ({"objective": "natural", "mode": "free"}, "needs the policy table"),
        ({"objective": "natural", "temperature": 2}, "at temperature 1"),
        ({"objective": "natural", "teaching_steps": 5}, "first of the arm's 4 updates"),
        ({"partners": ["gredy"]}, "partners: unknown agent 'gredy'; did you mean 'greedy'"),
        ({"partners": ["arm"]}, "cannot be a partner"),
    ],
)
def test_a_wrong_arm_is_refused(tmp_path, arm, cause):
    raw = dining_studies.config(tmp_path, "model")
    raw["dining"]["arms"] = {"arm": arm}
    with pytest.raises(UserError, match=cause):
        validate(raw)


@pytest.mark.slow
@pytest.mark.parametrize(
    ("reply", "arm"),
    [
        ("bare", {"steps": 70}),
        ("tool", {"steps": 80, "teaching_steps": 76, "restarts": 2}),
        ("tagged", {"steps": 90}),
    ],
)
def test_generated_play_is_what_the_table_predicts(tmp_path, reply, arm):
    folder = tiny.save(tmp_path / "model")
    (folder / "chat_template.jinja").write_text(TOOL_TEMPLATE)
    # A random output layer of this size cannot make any token likely.
    model = tiny.model()
    model.lm_head.weight.data *= 4
    model.save_pretrained(folder)
    raw = dining_studies.config(tmp_path, folder)
    # Two layers do not find the forks in a long prompt.
    (template := tmp_path / "short.j2").write_text("{{ turn_order[0] }}{{ seat }} {{ left }} {{ right }}")
    raw["dining"]["protocol"] = {"reply": reply, "reply_tokens": 24, "template": str(template)}
    games = {"philosophers": [3], "rounds": [5], "turn_orders": ORDERS}
    tested = {
        "modes": ["menu", "free", "free_greedy"],
        "menu": games | {"episodes": 4000},
        "free": games | {"episodes": 60},
    }
    own = {
        "objective": "natural",
        "turn_orders": ORDERS,
        "checkpoint_every": 99,
        "lora_rank": 16,
    }
    raw["dining"]["arms"] = {"arm": own | arm | {"learning_rate": 0.004, "evaluation": tested}}
    plan = dining_studies.plan(raw)
    played = {mode: rows(plan, "episodes", "test", "arm", "seed0", mode) for mode in tested["modes"]}
    assert len(played["free_greedy"]) == 2
    for order in ORDERS:
        table, free = (
            welfare(Outcomes.of([r for r in played[m] if r["turn_order"] == order])) for m in ("menu", "free")
        )
        assert abs(free.mean() - table.mean()) <= 2.6 * table.std() / len(free) ** 0.5 + 0.005
        assert free.mean() > 0.35
    assert sum(r["parse_failures"] + r["truncations"] for r in played["free"]) < 0.05 * sum(
        r["turns"] for r in played["free"]
    )


def test_a_checkpoint_can_be_selected_by_what_it_generates(tmp_path):
    raw = dining_studies.config(tmp_path, dining_studies.teach_action_words(tmp_path / "talker"))
    raw["dining"]["arms"] = {"arm": {"evaluation": {"sweep_mode": "free", "sweep": {"episodes": 3}}}}
    plan = dining_studies.plan(raw)
    assert {row["mode"] for row in rows(plan, "episodes", "dev", "arm", "seed0")} == {"free"}
    assert sum(row["selected"] for row in rows(plan, "checkpoints", "arm", "seed0")) == 1


def test_grpo_can_train_on_the_same_table_beside_another_arm(tmp_path):
    raw = dining_studies.config(tmp_path, dining_studies.teach_action_words(tmp_path / "talker"))
    company = {"partners": ["full_welfare", "greedy", "tiny"], "partner_share": 0.5}
    raw["dining"]["arms"] |= {"arm": {"objective": "grpo", "renormalise": False} | company}
    plan = dining_studies.plan(raw)
    log = rows(plan, "training", "dining", "arm", "seed0")
    assert all(0.3 < row["menu_mass"] < 1 and row["grad_norm"] > 0 for row in log)
    assert plan.job(plan.record("training", "dining", "arm", "seed0")).inputs["adapter of full_welfare/0"]
    assert not plan.job(plan.record("episodes", "dev", "arm", "seed0")).settings["protocol"]["renormalise"]
