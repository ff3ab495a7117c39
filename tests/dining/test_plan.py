from pathlib import Path

import pytest

import dining_studies
from fullgroup.config.load import validate
from fullgroup.errors import UserError

TRAINED = ("train_philosopher", "sweep_philosopher", "select_checkpoint", "evaluate_philosopher")


def changed_config(**changes):
    raw = dining_studies.config(Path("study"), "unused")
    for path, value in changes.items():
        *parents, key = path.split("__")
        section = raw
        for parent in parents:
            section = section.setdefault(parent, {})
        section[key] = value
    return raw


def reruns(before, after):
    old = {job.fingerprint for job in before.jobs.values()}
    return {
        (job.rule, job.tags.get("arm") or job.tags.get("agent") or job.tags.get("reward"))
        for job in after.jobs.values()
        if job.fingerprint not in old and job.tags and job.rule != "export_adapter"
    }


@pytest.mark.parametrize(
    ("change", "expected"),
    [
        (
            {"dining__reward__paper__fairness": 0.1},
            {("audit_reward", "paper"), *((rule, "grpo_paper") for rule in TRAINED)},
        ),
        ({"dining__audit__episodes": 60}, {("audit_reward", "paper"), ("audit_reward", "welfare")}),
        ({"dining__arms__new": {"steps": 2}}, {(rule, "new") for rule in TRAINED}),
        ({"dining__training__branch_episodes": 9}, {(rule, "full_welfare") for rule in TRAINED}),
        ({"dining__arms__grpo_paper": None}, set()),
        ({"dining__protocol__reply_tokens": 99, "compute__token_budget": 64}, set()),
    ],
)
def test_what_a_setting_reruns(change, expected):
    assert (
        reruns(dining_studies.plan(changed_config()), dining_studies.plan(changed_config(**change)))
        == expected
    )


def test_base_models_and_reference_agents_play_every_arms_games():
    own = {"modes": ["menu", "free"], "menu": {"philosophers": [3, 7], "episodes": 40}}
    plan = dining_studies.plan(changed_config(dining__arms__full_welfare__evaluation=own))

    def games(*parts):
        return plan.job(plan.record("episodes", *parts)).settings["games"]

    assert games("test", "grpo_paper", "seed0", "menu") == [[2, 5, "turns", 20], [3, 5, "turns", 20]]
    assert games("untrained", "tiny", "menu") == [
        [2, 5, "turns", 20],
        [3, 5, "turns", 40],
        [7, 5, "turns", 40],
    ]
    assert games("untrained", "tiny", "free") == games("test", "full_welfare", "seed0", "free")
    assert [game[:2] for game in games("untrained", "best_table", "menu")] == [[2, 2], [2, 5], [3, 5], [7, 5]]
    assert validate(plan.config.model_dump(mode="json")) == plan.config


SERVED = {"source": "x", "endpoint": {"base_url": "http://localhost:1/v1"}}


@pytest.mark.parametrize(
    ("change", "message"),
    [
        ({"dining__arms__full_welfare__reward": "welfar"}, "did you mean 'welfare'"),
        ({"dining__arms__full_welfare__mode": "free"}, "needs the policy table"),
        ({"dining__evaluation__menu__philosophers": [101]}, "100"),
        ({"dining__training__rounds": 1}, "rounds"),
        ({"dining__arms__tiny": {}}, "both a model and another agent"),
        ({"dining__untrained__tinny": {}}, "did you mean 'tiny'"),
        ({"dining__reward__custom__paper": "a:b"}, "built-in"),
        ({"dining__reward__custom__mine": "no_such_module:b"}, "cannot find the module"),
        ({"models__far": SERVED, "dining__untrained__far": {}}, r"modes: \[free\]"),
        ({"models__tiny__thinking": True}, "thinking: false"),
    ],
)
def test_refusals(change, message):
    with pytest.raises(UserError, match=message):
        dining_studies.plan(changed_config(**change))
