"""What a config says of a head."""

import pytest

from fullgroup import FGPOConfig
from fullgroup.config.load import validate
from fullgroup.config.objectives import find_objective
from fullgroup.errors import UserError
from fullgroup.training.heads.search import settings_to_try, updates

FGPO = find_objective("fgpo")


def arms(training, **listed):
    task = {"path": "data.csv", "training": {"model": "m"} | training, "arms": listed}
    study = validate({"models": {"m": {"source": "m"}}, "tasks": {"t": task}})
    assert validate(study.model_dump(mode="json")).tasks["t"].arms == study.tasks["t"].arms
    return study.tasks["t"].arms


def test_what_is_given_is_not_searched():
    found = arms(
        {"policy": "head"}, a={"learning_rate": 0.5, "epochs": 2}, b={"grid": {"entropy_bonus": [0, 1]}}
    )
    assert {rate for rate, _ in settings_to_try(found["a"], FGPO, 1)} == {0.5} and updates(
        found["a"], 640
    ) == 20
    assert [{bonus for _, bonus in settings_to_try(p, FGPO, 1)} for p in found["b"].points("b").values()] == [
        {0},
        {1},
    ]


def test_a_language_models_defaults_and_a_heads_stay_apart():
    slow = {"learning_rate": 1e-5, "steps": 9, "decoding": ["free"], "objective": "sft", "tune_epochs": 2}
    found = arms(slow, head={"policy": "head"}, model={})
    assert (
        found["head"].used()
        == arms({}, a={"policy": "head", "objective": "sft", "tune_epochs": 2})["a"].used()
    )
    assert (found["model"].steps, found["model"].tune_epochs) == (9, 0)
    assert arms({"policy": "head", "learning_rate": 0.1}, a={"policy": "mean"})["a"].learning_rate == 1e-5


@pytest.mark.parametrize(
    ("arm", "message"),
    [
        ({"tune_epochs": 1}, "set `policy: head`"),
        ({"policy": "head", "objective": "grpo", "mode": "free"}, "generates nothing"),
        ({"policy": "head", "decoding": ["free"]}, "unknown decoding"),
        ({"policy": ["head", "mean"]}, "its own arm"),
    ],
)
def test_what_a_head_cannot_do_is_refused(arm, message):
    with pytest.raises(UserError, match=message):
        arms({}, a=arm)


def test_the_trainer_of_language_models_takes_no_head(tmp_path):
    with pytest.raises(UserError, match="policy must be"):
        FGPOConfig(output_dir=tmp_path, policy="head", use_cpu=True)
