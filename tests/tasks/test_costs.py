import pytest

import studies
from fullgroup.config.load import validate
from fullgroup.errors import UserError
from task_files import load, planned, save, table

MENU = {"menu": ["small", "large"]}


@pytest.mark.parametrize(
    ("text", "settings"),
    [
        ("prompt,small,large\np,0.5,1\n", {"columns": MENU, "costs": {"small": 1, "large": 4}}),
        ("prompt,small,large,s,l\np,0.5,1,1,4\n", {"columns": MENU | {"cost": ["s", "l"]}}),
        ("prompt,candidate,reward,usd\np,small,0.5,1\np,large,1,4\n", {"columns": {"cost": "usd"}}),
        ("prompt,candidates,rewards,usd\np,small|large,0.5|1,1|4\n", {"columns": {"cost": "usd"}}),
    ],
)
def test_every_layout_takes_weighted_costs_off_the_rewards(tmp_path, text, settings):
    [menu] = load(tmp_path, text, **settings, cost_weight=0.25)
    assert (menu.rewards, menu.costs) == ([0.25, 0], [1, 4])


def test_a_missing_cost_is_not_taken_as_free(tmp_path):
    with pytest.raises(UserError, match="'large' has no cost under `costs`; did you mean 'Large'"):
        load(tmp_path, "prompt,small,large\np,0,1\n", columns=MENU, costs={"small": 1, "Large": 4})
    with pytest.raises(UserError, match="tasks.t.cost_weight: there is nothing to weigh"):
        validate({"tasks": {"t": {"path": "x", "cost_weight": 1}}})


@pytest.fixture
def task(tmp_path):
    """The small model fails the hard quarter of the prompts."""
    rows = [
        [f"{'hard' if n % 4 == 0 else 'easy'} {n}", int(n % 4 > 0), 1, ["train", "dev", "test"][n % 3]]
        for n in range(120)
    ]
    path = save(tmp_path / "t.csv", [["prompt", "small", "large", "split"], *rows])
    return {"path": path, "columns": MENU, "costs": {"small": 1, "large": 5}, "cost_weight": [1, 0.05]}


def test_a_list_of_weights_gives_the_curve_with_the_fixed_choices_and_the_oracle(tmp_path, task):
    plan = planned(tmp_path, task)
    found = {(r["method"], r["cost_weight"]): (r["quality"], r["cost"]) for r in table(plan, "task_costs")}
    assert {key: point for key, point in found.items() if key[0] != "random"} == {
        **{("always small", 0.05): (0.75, 1), ("always large", 0.05): (1, 5)},
        **{(name, 0.05): pytest.approx((1, 2)) for name in ("tfidf", "oracle")},
        **{(name, 1): (0.75, 1) for name in ("tfidf", "oracle", "best_fixed")},
        ("best_fixed", 0.05): (1, 5),
    }
    studies.run_here(plan, figure := f"{plan.root}/figures/task_costs.png")
    assert figure in plan.targets


def test_another_weight_trains_only_its_own_arms(tmp_path, task, tiny_model):
    def trained():
        plan = planned(
            tmp_path, task | {"arms": {"r": {"model": "m"}}}, models={"m": {"source": str(tiny_model)}}
        )
        return {job.tags["arm"]: job.fingerprint for job in plan.jobs.values() if job.rule == "train_policy"}

    before = trained()
    task["cost_weight"].append(1e-5)
    assert before.items() < trained().items() and set(trained()) == {"r-cost0.00001", "r-cost0.05", "r-cost1"}
