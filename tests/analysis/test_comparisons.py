"""The comparisons that a config lists."""

from statistics import fmean

import pytest

import generated_study
import studies
from fullgroup.analysis.figures.tasks import menu_size
from fullgroup.analysis.formats import read_csv
from fullgroup.config.load import validate
from fullgroup.errors import UserError
from fullgroup.store.records import read_rows


def table(plan, name):
    studies.run_here(plan, path := f"{plan.root}/tables/{name}.csv")
    return read_csv(path)


def test_a_selectors_comparisons_are_differences_of_its_accuracies(generated):
    rows = [row for row in table(generated, "selection_accuracy") if row["reasoner"] == "small"]
    accuracy = {(r["suite"], r["method"]): r["accuracy"] for r in rows if r["decoding"] == "argmax"}
    found = {
        (r["suite"], r["comparison"]): r["difference"] for r in table(generated, "selection_comparisons")
    }
    assert found == pytest.approx(
        {
            (suite, title): accuracy[suite, "ada"] - accuracy[suite, other]
            for suite in ("first", "second")
            for title, other in (("lead", "bea"), ("look-up", "best_per_family"))
        }
    )


@pytest.fixture
def config(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    config = generated_study.with_own_code(generated_study.config())
    del config["selection"], config["dining"]
    config["tasks"]["routes"]["comparisons"] = {"=lead's": ["lou", "max"]}
    return config


@pytest.mark.parametrize(
    ("settings", "menus", "draws"),
    [({"batch_size": 2}, 16, 16 * 6), ({"batch_size": 2, "train_questions": 5, "group_size": 4}, 5, 16 * 4),
     ({"batch_size": 7, "train_questions": 3}, 3, 8 * 3 * 6)],
)  # fmt: skip
def test_a_menus_rewards_count_once_and_a_draws_at_every_visit(config, settings, menus, draws):
    config["tasks"]["routes"]["training"] |= settings
    generated_study.generate(plan := studies.plan(config))
    (row,) = table(plan, "task_comparisons")
    (tested,) = [r for r in table(plan, "task_tests") if r["against"] == "max"]
    size = row["menu_size"]
    assert (row["reward_calls"], row["against_reward_calls"]) == (round(menus * size), draws)
    assert (row["comparison"], row["difference"], row["ci_low"]) == (
        "=lead's",
        tested["difference"],
        tested["ci_low"],
    )
    logged = read_rows([plan.record("training", "tasks", "max", f"seed{seed}") for seed in (0, 1)])
    assert row["against_dead_groups"] == pytest.approx(fmean(step["dead_groups"] for step in logged))
    assert f"{plan.root}/figures/task_menu_size.png" not in plan.targets


def test_the_lead_against_size_joins_only_tasks_on_one_data_set():
    row = {"comparison": "lead", "difference": 0, "ci_low": -1, "ci_high": 1, "against_dead_groups": 0.5}
    sizes = [("a", 4), ("b", 8), ("b", 32), ("c", 9), ("a", 64)]
    rows = [row | {"data_set": name, "task": f"{name}{size}", "menu_size": size} for name, size in sizes]
    dead = menu_size(rows).axes[1::2]
    assert [[list(line.get_xdata()) for line in panel.lines] for panel in dead] == [[[4, 64]], [[8, 32]]]


def test_a_list_of_weights_compares_each_weights_arms(config):
    config["tasks"]["routes"] |= {"costs": {"a": 1, "b": 2, "c": 3}, "cost_weight": [0, 1]}
    config["tasks"]["routes"]["comparisons"] |= {"linear": ["max", "tfidf"], "dropped": None}
    assert validate(config).tasks["routes-cost1"].comparisons == {
        "=lead's": ["lou-cost1", "max-cost1"],
        "linear": ["max-cost1", "tfidf"],
    }


@pytest.mark.parametrize(
    ("section", "pair", "cause"),
    [
        ("selection", ["ada", "best_per_famly"], "did you mean 'best_per_family'"),
        ("selection", ["random", "ada"], "unknown arm 'random'"),
        ("selection", ["ada", "ada"], "listed twice"),
        ("selection", ["ada", "joe"], "unknown method 'joe'"),
        ("dining", ["joe", "large"], "unknown method 'large'"),
        ("dining", ["joe"], "at least 2"),
    ],
)
def test_a_mistaken_comparison_is_named(section, pair, cause):
    config = generated_study.config()
    config[section]["comparisons"] = {"mine": pair}
    with pytest.raises(UserError, match=f"{section}.comparisons.mine.*{cause}"):
        validate(config)


def test_the_order_of_titles_in_the_file_changes_no_table(generated):
    """A pack's config has its keys sorted."""
    config = generated_study.with_everything(generated_study.config())
    for section in (config["selection"], config["dining"], config["tasks"]["routes"]):
        section["comparisons"] = dict(reversed(section["comparisons"].items()))
    turned = studies.plan(config)
    for path in (f"{turned.root}/tables/{kind}_comparisons.csv" for kind in ("selection", "dining", "task")):
        assert turned.job(path).settings == generated.job(path).settings
