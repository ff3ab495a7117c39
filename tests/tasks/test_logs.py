import json
import shutil

import numpy as np
import pytest

import routing
import studies
from fullgroup.errors import UserError
from fullgroup.store.records import read_rows
from fullgroup.tasks.logged import Values, completed
from task_files import by_method, load, planned, save

LOG = {"columns": {"propensity": "p"}}
WIDE = {"columns": {"menu": ["a", "b"], "propensity": "p"}}


@pytest.mark.parametrize(
    ("text", "settings"),
    [
        ("prompt,candidate,reward,p\nx,a,0,25%\ny,b,2,0.75\nz,a,,0.25\n", LOG),
        ("prompt,candidates,candidate,reward,p\nx,a|b,a,0,0.25\ny,a|b,b,2,0.75\n", LOG),
        ("prompt,a,b,p\nx,0,,0.25\ny,NA,2,0.75\n", WIDE),
        ('prompt,candidates,rewards,p\nx,a|b,"[0, nan]",0.25\ny,a|b,|2,0.25|0.75\n', LOG),
        ("prompt,rewards,p\nx,\"{'a': 0, 'b': None}\",0.25\ny,\"{'a': None, 'b': 2}\",0.75\n", LOG),
    ],
)
def test_every_layout_keeps_an_unknown_reward_apart_from_zero(tmp_path, text, settings):
    assert [(m.candidates, m.rewards, m.propensities) for m in load(tmp_path, text, **settings)] == [
        (["a", "b"], [0, None], [0.25, None]),
        (["a", "b"], [None, 2], [None, 0.75]),
    ]


def test_uniform_logging_gives_the_share_that_is_known(tmp_path):
    menus = load(tmp_path, "prompt,a,b,c\nx,1,,0\ny,1,1,0\n", columns={"menu": [*"abc"]}, logging="uniform")
    assert [menu.propensities for menu in menus] == [[2 / 3, None, 2 / 3], [1, 1, 1]]


@pytest.mark.parametrize(
    ("text", "settings", "cause"),
    [
        (
            "prompt,a,b\nx,1,\n",
            {"columns": {"menu": ["a", "b"]}},
            "b is empty; for a log.*columns.propensity",
        ),
        ("prompt,candidate,reward\nx,a,1\ny,b,1\n", {}, "one candidate.*columns.propensity"),
        ("prompt,a,b,p\nx,1,,0\n", WIDE, "line 2: p is 0.0; .* above 0 and at most 1"),
        (
            "prompt,candidate,reward,p\nx,a,1,1\ny,A,1,1\n",
            LOG,
            "line 3: the candidate 'A' is 'a' at .*line 2",
        ),
        ("prompt,candidate,reward,p\nx,a,1,1\ny,a.,1,1\n", LOG, "spell them alike"),
        ("prompt,candidate,reward,p\nx,\u00e9,1,1\ny,e\u0301,1,1\n", LOG, "spell them alike"),
        ("prompt,a,b,p\nx,1,,25\n", WIDE, "p is 25.0"),
        ("prompt,a,b,p\nx,1,,\n", WIDE, "p is empty"),
        ("prompt,candidate,reward,p\nx,c,1,1\n", LOG | {"labels": ["a", "b"]}, "'c' is not on the menu"),
    ],
)
def test_a_log_that_cannot_be_weighed_is_refused(tmp_path, text, settings, cause):
    with pytest.raises(UserError, match=cause):
        load(tmp_path, text, **settings)


def test_estimates_in_training_average_to_the_true_rewards_and_are_clipped():
    truth, odds = [[5.0, 1.0], [2.0, 3.0]], [0.2, 0.8]
    rows = [
        {"candidates": ["a", "b"], "rewards": [r if at == chosen else None for at, r in enumerate(own)]}
        | {"propensities": [p if at == chosen else None for at, p in enumerate(odds)]}
        for own in truth
        for chosen in (0, 1, 1, 1, 1)
    ]
    whole, clipped = (
        np.reshape([r["rewards"] for r in completed(rows, most)], (2, 5, 2)) for most in (100, 2)
    )
    assert whole.mean(axis=1) == pytest.approx(np.array(truth))
    assert 3 < clipped[0, :, 0].mean() < 4.9


def test_the_table_gives_the_self_normalised_estimate(tmp_path):
    rows = [["t", "a", 1, 0.5, "train"], ["u", "b", 0, 0.5, "dev"]]
    rows += [
        ["v", "a", 3, 0.5, "test"],
        ["w", "a", 6, 0.25, "test"],
        ["x", "b", 9, 0.5, "test"],
        ["y", "a", 3, 0.5, "test"],
    ]
    path = save(tmp_path / "log.csv", [["prompt", "candidate", "reward", "p", "split"], *rows])
    plan = planned(tmp_path, {"path": path} | LOG)
    results = by_method(plan)
    fixed = results["best_fixed"]
    assert (fixed["mean_reward"], fixed["effective_size"]) == pytest.approx((36 / 8, 64 / 24))
    assert fixed["ci_low"] < 4.5 < fixed["ci_high"] and fixed["regret"] is None and "oracle" not in results
    tested = [row for row in read_rows([plan.record("rewards", "t")]) if row["split"] == "test"]
    assert Values(tested).of((row["question_id"], 0) for row in tested) == 4.5


def test_a_method_that_the_log_never_agrees_with_has_no_estimate(tmp_path):
    rows = [
        ["t", "a", 1, 0.5, "train"],
        ["u", "b", 0, 0.5, "dev"],
        ["v", "b", 3, 0.5, "test"],
        ["w", "b", 1, 0.5, "test"],
    ]
    plan = planned(
        tmp_path,
        {"path": save(tmp_path / "l.csv", [["prompt", "candidate", "reward", "p", "split"], *rows])} | LOG,
    )
    fixed = by_method(plan)["best_fixed"]
    assert (fixed["mean_reward"], fixed["effective_size"]) == (None, 0)
    studies.run_here(plan)
    assert "the estimate of its reward cannot be made" in (tmp_path / "results/demo/report.html").read_text()


@pytest.mark.slow
def test_a_policy_learns_from_a_skewed_log_whose_rewards_are_all_negative(tmp_path, tiny_model):
    """Taking an unknown reward for 0 would teach it whatever was not logged."""
    rng, odds = np.random.default_rng(0), [0.55, 0.15, 0.15, 0.15]
    router = {"batch_size": 32, "learning_rate": 0.004, "steps": 160}
    config = routing.study(tmp_path, tiny_model, router=router) | {
        "folders": {"results": str(tmp_path / "results")}
    }
    log = [
        [text, routing.MENU[chosen], routing.rewards(best)[chosen] - 5, odds[chosen]]
        for text, best in routing.requests()
        for chosen in rng.choice(4, 16, p=odds)
    ]
    path = save(tmp_path / "log.csv", [["prompt", "candidate", "reward", "p"], *log])
    config["tasks"]["t"] |= {"path": path} | LOG
    results = by_method(studies.plan(config))
    assert (
        min(results[name]["mean_reward"] for name in ("router", "tfidf"))
        > -4.15
        > -4.3
        > results["best_fixed"]["mean_reward"]
    )


@pytest.mark.slow
def test_intervals_cover_the_full_tables_value(tmp_path):
    rng, odds, covered = np.random.default_rng(0), np.array([0.15, 0.25, 0.6]), 0
    full = (rng.random((400, 3)) < [0.9, 0.3, 0.2]).astype(float)
    for _ in range(40):
        lines = [
            {"prompt": f"p{n}", "candidate": "abc"[at], "reward": full[n, at], "p": odds[at]}
            | {"split": "test" if n < 250 else "train"}
            for n, at in enumerate(rng.choice(3, len(full), p=odds))
        ]
        (tmp_path / "log.jsonl").write_text("\n".join(map(json.dumps, lines)))
        shutil.rmtree(tmp_path / "results", ignore_errors=True)
        fixed = by_method(planned(tmp_path, {"path": str(tmp_path / "log.jsonl"), "tfidf": False} | LOG))[
            "best_fixed"
        ]
        covered += fixed["ci_low"] is not None and fixed["ci_low"] <= full[:250, 0].mean() <= fixed["ci_high"]
    assert covered >= 34
