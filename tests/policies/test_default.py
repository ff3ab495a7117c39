"""A program that trains and then ranks agrees with itself, and what is stored keeps its policy."""

import json

import pytest
from peft import LoraConfig
from transformers import AutoModelForCausalLM

import release_study
import routing
from fullgroup import FGPOConfig, FGPOTrainer, Policy, rank_candidates
from fullgroup.config.load import validate
from fullgroup.config.training import MenuTraining
from fullgroup.errors import UserError
from fullgroup.store.pack import read_pack

ROW = routing.rows()[0]


def trainer(model, folder, adapter=True, **settings):
    args = FGPOConfig(str(folder), max_steps=2, learning_rate=0.01, disable_tqdm=True, **settings)
    lora = LoraConfig(target_modules="all-linear", task_type="CAUSAL_LM") if adapter else None
    return FGPOTrainer(str(model), args, [ROW], [ROW], peft_config=lora)


def reward(model, **given):
    found = dict(rank_candidates(model, ROW["prompt"], routing.MENU, **given))
    return sum(found[entry] * worth for entry, worth in zip(routing.MENU, ROW["rewards"], strict=True))


def test_the_library_and_the_workflow_have_one_default():
    assert FGPOConfig("unused").policy == MenuTraining().policy == "constrained"


@pytest.mark.parametrize("adapter", [True, False])
@pytest.mark.parametrize("settings", [{}, {"policy": "mean", "temperature": 2}], ids=["default", "mean"])
def test_a_trained_model_ranks_as_it_was_trained_however_it_is_given(tiny_model, tmp_path, settings, adapter):
    (run := trainer(tiny_model, tmp_path / "out", adapter, **settings)).train()
    run.model.save_pretrained(tmp_path / "own")
    given = [run.model, tmp_path / "out", tmp_path / "own"]
    given += [] if adapter else [AutoModelForCausalLM.from_pretrained(tmp_path / "out")]
    expected = pytest.approx(run.evaluate()["eval_reward"], abs=1e-5)
    assert [reward(model, tokenizer=run.processing_class) for model in given] == [expected] * len(given)


def test_an_untrained_model_ranks_alike_by_name_and_loaded(tiny_model):
    assert reward(tiny_model) == reward(AutoModelForCausalLM.from_pretrained(tiny_model))
    assert reward(tiny_model) == reward(tiny_model, policy="constrained")


def test_an_adapter_that_names_no_policy_has_the_papers(tiny_model, tmp_path):
    trainer(tiny_model, tmp_path, policy="mean").train()
    expected, file = reward(tmp_path), tmp_path / "fullgroup.json"
    file.write_text(json.dumps({"format": 1}))
    assert reward(tmp_path) == expected and Policy.from_pretrained(tmp_path).saved.policy == "mean"
    file.unlink()
    assert reward(tmp_path) == expected != reward(tmp_path, policy="constrained")


def test_a_run_does_not_resume_under_another_policy(tiny_model, tmp_path):
    trainer(tiny_model, tmp_path, policy="mean").train()
    with pytest.raises(UserError, match="policy='mean'"):
        trainer(tiny_model, tmp_path).train(resume_from_checkpoint=True)


def test_a_pack_that_names_no_policy_has_the_papers(tmp_path):
    config = validate(read_pack(release_study.published_pack(tmp_path, name="demo")).config)
    assert {arm.policy for arm in config.selection.arms.values()} == {"mean"}
