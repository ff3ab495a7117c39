"""A user's objective, an arm that starts from another, and trackers."""

import contextlib
import json
import math
import shutil
import sys
from pathlib import Path

import pytest
import torch
from peft import LoraConfig
from safetensors.torch import load_file
from tensorboard.backend.event_processing.event_accumulator import EventAccumulator
from transformers import HfArgumentParser, TrainerCallback
from transformers.integrations import integration_utils

import studies
import tiny_study
from fullgroup import FGPOConfig, FGPOTrainer
from fullgroup.config.compute import TRACKERS
from fullgroup.config.load import validate
from fullgroup.errors import UserError
from fullgroup.store.interrupts import SaveClock, Stopped
from fullgroup.store.records import read_rows
from fullgroup.training.resuming import Resumable

IDEAS = """
def expected(menu, args, scale=1.0):
    q = menu.log_q.exp()
    menu.metrics["sureness"] = q.max()
    return -(q * (scale * q.new_tensor(menu.rewards) - args.entropy_bonus * menu.log_q)).sum()

expected.knows_best = True

def by_value(menu, args):
    return expected(menu, args) if menu.log_q.max().item() <= 0 else 0
"""
ROWS = [
    {"prompt": f"{word} secret {n}", "candidates": ["left", "right"], "rewards": [side, 1 - side]}
    for side, word in enumerate(["human", "splice"])
    for n in range(6)
]
OWN = {"objective": "ideas:expected"}


@pytest.fixture
def study(tmp_path, tiny_model, monkeypatch):
    """Gives the config of a task with these arms."""
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr(sys, "path", list(sys.path))
    Path("ideas.py").write_text(IDEAS)
    splits = ["train"] * 4 + ["dev", "test"]
    Path("task.jsonl").write_text(
        "\n".join(json.dumps(r | {"split": splits[n % 6]}) for n, r in enumerate(ROWS))
    )
    training = {"model": "tiny", "steps": 3, "checkpoint_every": 1, "learning_rate": 0.01, "lora_rank": 2}

    def config(**arms):
        task = {"path": "task.jsonl", "training": training, "arms": arms}
        return {"models": {"tiny": {"source": str(tiny_model)}}, "tasks": {"t": task}}

    yield config
    sys.modules.pop("ideas", None)


def logged(plan, arm, column, section="tasks"):
    studies.run_here(plan, path := plan.record("training", section, arm, "seed0"))
    return [row[column] for row in read_rows([path])]


def fingerprints(config):
    return {
        name: (job.rule, job.tags.get("arm"), job.fingerprint)
        for name, job in studies.plan(config).jobs.items()
    }


def trained_again(before, after):
    changed = (job for name, job in after.items() if before.get(name) != job)
    return {arm for rule, arm, _ in changed if rule.startswith("train_")}


def test_fgpo_written_by_a_user_trains_as_fgpo_does_and_takes_its_settings(study):
    plain = {"stay_on_menu": False, "entropy_bonus": 0}
    arms = {
        "fgpo": {},
        "own": OWN,
        "once": OWN | plain,
        "twice": OWN | plain | {"objective_settings": {"scale": 2}},
    }
    plan = studies.plan(study(**arms))
    assert logged(plan, "own", "loss") == pytest.approx(logged(plan, "fgpo", "loss"), abs=1e-5)
    assert logged(plan, "twice", "loss")[0] == pytest.approx(2 * logged(plan, "once", "loss")[0])


def test_an_edit_of_an_objective_trains_its_arms_and_those_that_start_from_them(study):
    config = study(fgpo={}, own=OWN, later={"start_from": "own"})
    before = fingerprints(config)
    Path("ideas.py").write_text(f"# A comment.\n{IDEAS}")
    assert fingerprints(config) == before
    Path("ideas.py").write_text(IDEAS.replace("1.0", "0.5"))
    assert trained_again(before, fingerprints(config)) == {"own", "later"}


def trainer(model, folder, objective, **settings):
    args = FGPOConfig(
        folder, objective=objective, max_steps=8, learning_rate=0.02, disable_tqdm=True, **settings
    )
    return FGPOTrainer(str(model), args, ROWS, ROWS, peft_config=LoraConfig(r=2, target_modules="all-linear"))


def test_a_closure_is_trained_on_saved_and_logged(tiny_model, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)

    def worst(menu, sign):
        return sign * menu.log_q[menu.rewards.argmax()]

    settings = {"objective_settings": {"sign": torch.tensor(1.0)}, "report_to": "tensorboard"}
    fitted = trainer(tiny_model, tmp_path, worst, **settings)
    before = fitted.evaluate()["eval_reward"]
    fitted.train()
    assert fitted.evaluate()["eval_reward"] < before and fitted.args.objective is worst
    assert torch.load(tmp_path / "training_args.bin", weights_only=False).objective.endswith("worst")
    (parsed,) = HfArgumentParser(FGPOConfig).parse_args_into_dataclasses(["--objective", "ideas:expected"])
    assert parsed.objective == "ideas:expected"


@pytest.mark.parametrize(
    ("function", "settings", "message"),
    [
        (lambda menu: -menu.log_q, None, r"as a scalar, got a tensor of shape \[2\]"),
        (lambda menu: None, None, "as a scalar, got None"),
        (lambda menu: -menu.log_q[0].item(), None, "has no gradient"),
        (lambda menu, power: 0, None, "missing a required argument: 'power'"),
        (lambda menu: 0, {"power": 2}, "unexpected keyword argument 'power'"),
        ("fgpo", {"power": 2}, "for your own objective"),
        ("math:absent", None, "cannot load math:absent"),
    ],
)
def test_a_faulty_objective_is_named(tiny_model, tmp_path, function, settings, message):
    with pytest.raises(UserError, match=message):
        trainer(tiny_model, tmp_path, function, objective_settings=settings).train()


def adapter(folder):
    return torch.cat([one.flatten() for one in load_file(Path(folder, "adapter_model.safetensors")).values()])


@pytest.mark.filterwarnings("ignore:.*adapter changes none")
def test_an_arm_goes_on_from_the_selected_checkpoint_of_the_picked_point(study):
    rows = [ROWS[0] | {"prompt": split, "split": split} for split in ("train", "dev", "test")]
    Path("task.jsonl").write_text("\n".join(map(json.dumps, rows)))
    still = {"start_from": "sft", "learning_rate": 1e-9, "format_steps": 2}
    sft = {"objective": "sft", "learning_rate": [1e-30, 0.03], "steps": 4, "checkpoint_every": 2}
    plan = studies.plan(study(sft=sft, rl=still, dpo=still | {"objective": "dpo"}))
    studies.run_here(plan, *(f"{plan.root}/{path}/seed0" for path in ("checkpoints/rl", "adapters/sft")))
    assert [row["point"] for row in read_rows([plan.record("grid", "sft")]) if row["picked"]] == [
        "sft+learning_rate~0.03"
    ]
    start = adapter(f"{plan.root}/adapters/sft/seed0")
    assert torch.allclose(adapter(f"{plan.root}/checkpoints/rl/seed0/step-1"), start, atol=1e-7)
    assert logged(plan, "dpo", "loss")[0] == pytest.approx(math.log(2), abs=1e-4), (
        "the start is the reference"
    )


def test_selectors_and_philosophers_start_from_the_same_seed(study, tiny_model):
    config = tiny_study.config(tiny_model) | {"seeds": [0, 1]}
    before = fingerprints(config)
    config["selection"]["arms"]["grpo"]["start_from"] = "fgpo"
    config["dining"]["arms"]["grpo_paper"]["start_from"] = "full_welfare"
    assert trained_again(before, fingerprints(config)) == {"grpo", "grpo_paper"}
    jobs = [job for job in studies.plan(config).jobs.values() if "start" in job.inputs]
    assert {(job.tags["seed"], *job.inputs["start"]) for job in jobs} == {
        (seed, f"results/tiny/starts/{arm}/seed{seed}") for arm in ("fgpo", "full_welfare") for seed in (0, 1)
    }


def test_each_cost_weight_starts_from_its_own_arm(study):
    config = study(sft={"objective": "sft"}, rl={"start_from": "sft"})
    config["tasks"]["t"] |= {"costs": {"left": 1, "right": 2}, "cost_weight": [0.1, 0.2]}
    assert validate(config).tasks["t-cost0.2"].arms["rl-cost0.2"].start_from == "sft-cost0.2"


@pytest.mark.parametrize(
    ("arm", "message"),
    [
        ({"start_from": "sfx"}, "unknown arm 'sfx'; did you mean 'sft'"),
        ({"start_from": "arm"}, "arm -> arm is a circle"),
        ({"start_from": "sft", "seeds": [0, 7]}, "sft has no seed 7"),
        ({"start_from": "sft", "lora_rank": [2, 4]}, "both need one `lora_rank`, not 2 and 4"),
        ({"start_from": "sft", "objective": "untrained"}, "an untrained arm has no start"),
        ({"start_from": "sft", "policy": "head"}, "a head and a language model have no weights in common"),
        ({"objective": "fgop"}, "unknown objective 'fgop'; give fgpo, .*`module:function`"),
        (OWN | {"mode": "free"}, "only `objective: grpo`"),
        ({"objective": "absent:loss"}, "cannot find the module 'absent'"),
        ({"objective_settings": {"scale": 2}}, "for your own objective, not fgpo"),
    ],
)
def test_a_wrong_arm_is_refused_before_anything_runs(study, arm, message):
    with pytest.raises(UserError, match=message):
        studies.plan(study(sft={"objective": "sft"}, arm=arm))


def test_a_head_takes_a_users_objective_whether_or_not_it_can_be_mapped(study):
    head = {"policy": "head", "steps": 4}
    plan = studies.plan(study(fgpo=head, own=head | OWN, by_value=head | {"objective": "ideas:by_value"}))
    for arm in ("own", "by_value"):
        assert logged(plan, arm, "loss") == pytest.approx(logged(plan, "fgpo", "loss"), abs=1e-5)
    before = fingerprints(config := study(fgpo=head, own=head | OWN))
    Path("ideas.py").write_text(IDEAS.replace("1.0", "0.5"))
    assert trained_again(before, fingerprints(config)) == {"own"}


@pytest.mark.parametrize("labels", [["left", "right", "wait"], ["left", "right", "left|wait"]])
def test_a_head_goes_on_from_another_and_its_tuning_is_tracked(study, labels):
    head = {"policy": "head", "steps": 3, "learning_rate": 1e-9, "start_from": "sft"}
    sft = {"policy": "head", "objective": "sft", "steps": 20}
    config = study(sft=sft, rl=head, tuned=head | {"tune_epochs": 1}) | {
        "compute": {"report_to": "tensorboard"}
    }
    lines = (f"prompt {n},{labels[n % 3]},{['train', 'dev', 'train', 'test'][n % 4]}" for n in range(36))
    Path("task.csv").write_text("\n".join(["prompt,label,split", *lines]))
    config["tasks"]["t"]["path"] = "task.csv"
    losses = logged(plan := studies.plan(config), "tuned", "loss")
    assert len(losses) > 3 and [
        v for _, v in curve("results/demo/trackers/tuned/seed0", "loss")
    ] == pytest.approx(losses)
    logged(plan, "rl", "loss")
    start, end = (
        load_file(f"results/demo/adapters/{arm}/seed0/head/weights.safetensors") for arm in ("sft", "rl")
    )
    assert start["weight"].abs().max() > 0.1
    for name in ("weight", "bias"):
        assert torch.allclose(start[name], end[name], rtol=1e-3, atol=1e-3)


def curve(folder, name):
    return [
        (event.step, event.value) for event in EventAccumulator(str(folder)).Reload().Scalars(f"train/{name}")
    ]


@pytest.mark.parametrize(
    "arm", [OWN, {"objective": "grpo", "mode": "free", "group_size": 2, "batch_size": 2}]
)
def test_a_run_that_is_stopped_at_each_update_leaves_one_whole_curve(study, arm, monkeypatch):
    config = study(arm=arm)
    untracked = logged(studies.plan(config), "arm", "loss")
    shutil.rmtree("results")
    step_end = Resumable.on_step_end

    def stop(*arguments, **keywords):
        monkeypatch.setattr(SaveClock, "due", lambda _: True)
        monkeypatch.setattr(SaveClock, "stopping", True)
        step_end(*arguments, **keywords)

    monkeypatch.setattr(Resumable, "on_step_end", stop)
    monkeypatch.setenv("HF_TOKEN", "secret")
    plan = studies.plan(config | {"compute": {"report_to": "tensorboard"}})
    for _ in range(3):
        with contextlib.suppress(Stopped):
            logged(plan, "arm", "loss")
        monkeypatch.setattr(SaveClock, "stopping", False)
    assert logged(plan, "arm", "loss") == pytest.approx(untracked)
    folder = Path("results/demo/trackers/arm/seed0")
    assert curve(folder, "loss") == [(step, pytest.approx(loss)) for step, loss in enumerate(untracked, 1)]
    assert arm != OWN or len(curve(folder, "sureness")) == 3
    assert not any(b"secret" in path.read_bytes() for path in folder.iterdir())


def test_a_philosopher_is_tracked_beside_a_tracker_that_fails(study, tiny_model, monkeypatch, caplog):
    names = []

    class Unreachable(TrainerCallback):
        def on_log(self, args, state, control, **_):
            names.append(args.run_name)
            raise ConnectionError("no network")

    monkeypatch.setitem(integration_utils.INTEGRATION_TO_CALLBACK, "kubeflow", Unreachable)
    config = tiny_study.config(tiny_model, ["dining"]) | {
        "compute": {"report_to": ["kubeflow", "tensorboard"]}
    }
    rewards = logged(studies.plan(config), "grpo_paper", "reward", "dining")
    assert [value for _, value in curve("results/tiny/trackers/grpo_paper/seed0", "reward")] == pytest.approx(
        rewards
    )
    assert names == ["tiny/grpo_paper/seed0"] and "goes on without kubeflow" in caplog.text


def test_trackers_re_run_nothing_and_a_wrong_one_is_refused(study, monkeypatch):
    config = study(arm={})
    assert fingerprints(config | {"compute": {"report_to": "tensorboard"}}) == fingerprints(config)
    assert TRACKERS.keys() == integration_utils.INTEGRATION_TO_CALLBACK.keys()
    assert validate(config | {"compute": {"report_to": "none"}}).compute.report_to is None
    monkeypatch.setitem(TRACKERS, "wandb", "not_installed")
    for name, message in ("wand", "did you mean 'wandb'"), ("wandb", "needs the package not_installed"):
        with pytest.raises(UserError, match=message):
            studies.plan(config | {"compute": {"report_to": name}})
