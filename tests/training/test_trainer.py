"""FGPOTrainer as a library."""

import pytest
import torch
from datasets import Dataset
from peft import LoraConfig, PeftModel
from safetensors.torch import load_file
from tensorboard.backend.event_processing.event_accumulator import EventAccumulator
from transformers import AutoModelForCausalLM, TrainerCallback

import tiny
from fullgroup import FGPOConfig, FGPOTrainer, rank_candidates
from fullgroup.errors import UserError
from fullgroup.selection.rewards import reward_table
from fullgroup.selection.selector_prompts import SelectorPrompt

ROWS = [
    {"prompt": "splice site", "candidates": [" donor", " fly"], "rewards": [1.0, 0.0]},
    {"prompt": "the organism", "candidates": [" donor", " fly", " left fork"], "rewards": [0.0, 1.0, 0.2]},
    {"prompt": "which fork", "candidates": [" left", " right", " wait", ""], "rewards": [0.0, 0.0, 1.0, 0.5]},
    {"prompt": "only one", "candidates": [" wait"], "rewards": [0.3]},
]


def trainer(model, folder, rows=ROWS, settings=None, **keywords):
    defaults = {"max_steps": 6, "learning_rate": 0.01, "per_device_train_batch_size": 4, "logging_steps": 1}
    args = FGPOConfig(output_dir=folder, disable_tqdm=True, **defaults | (settings or {}))
    lora = LoraConfig(r=4, target_modules="all-linear", lora_dropout=0.3, task_type="CAUSAL_LM")
    return FGPOTrainer(model, args, rows, peft_config=lora, **keywords)


def trained(model, folder, rows=ROWS, **settings):
    trainer(str(model), folder, rows, settings).train()
    return weights(folder)


def weights(folder):
    return torch.cat(
        [tensor.flatten() for tensor in load_file(folder / "adapter_model.safetensors").values()]
    )


@pytest.mark.parametrize("objective", ["fgpo", "k_subset", "grpo"])
def test_it_learns_a_planted_routing(tiny_model, tmp_path, objective):
    """Each family is answered rightly only with its own tool; the sequences are noise, and new at test."""
    menu = SelectorPrompt(3, None, False, None).menu

    def row(family, tool, sequence):
        correct = [subset >> tool & 1 for subset in range(8)]
        prompt = [{"role": "user", "content": f"{sequence} {family} {family}"}]
        return {
            "prompt": prompt,
            "candidates": menu,
            "rewards": reward_table(correct, "parsimony", 0.3).tolist(),
        }

    planted = {"splice": 2, "human": 0, "motif": 1}
    rows = [
        row(*pair, sequence) for pair in planted.items() for sequence in ("ACGT", "GGCC", "ACGT GGCC", "a")
    ]
    settings = {
        "objective": objective,
        "max_steps": 80,
        "per_device_train_batch_size": 12,
        "entropy_bonus": 0.1,
    }
    run = trainer(str(tiny_model), tmp_path, rows, settings)
    before = run.evaluate(rows)["eval_reward"]
    run.train()
    assert run.evaluate(rows)["eval_reward"] > before + 0.5
    if objective == "fgpo":
        for family, tool in planted.items():
            assert rank_candidates(run.model, row(family, tool, "GGCC ACGT")["prompt"], menu)[
                0
            ].candidate == str(tool)


def test_the_output_is_an_ordinary_adapter_that_ranks_menus(tiny_model, tmp_path):
    trained(tiny_model, tmp_path, Dataset.from_list(ROWS), max_steps=30)
    loaded = PeftModel.from_pretrained(AutoModelForCausalLM.from_pretrained(tiny_model), tmp_path)
    for row, best in zip(ROWS, [" donor", " fly", " wait", " wait"], strict=True):
        ranked = rank_candidates(loaded, row["prompt"], row["candidates"])
        assert ranked[0].candidate == best
        assert sum(entry.probability for entry in ranked) == pytest.approx(1)
    by_folder = rank_candidates(tmp_path, ROWS[1]["prompt"], ROWS[1]["candidates"])
    assert dict(by_folder) == pytest.approx(
        dict(rank_candidates(loaded, ROWS[1]["prompt"], ROWS[1]["candidates"]))
    )


@pytest.mark.parametrize("objective", ["fgpo", "grpo"])
@pytest.mark.parametrize(
    "settings",
    [
        {"token_budget": 3},
        {"gradient_checkpointing": True, "token_budget": 3},
        {"per_device_train_batch_size": 1, "gradient_accumulation_steps": 4},
    ],
    ids=str,
)
def test_memory_settings_change_no_result(tiny_model, tmp_path, objective, settings):
    shared = {"objective": objective, "optim": "sgd", "learning_rate": 0.5, "max_steps": 2}
    expected = trained(tiny_model, tmp_path / "plain", **shared)
    torch.testing.assert_close(trained(tiny_model, tmp_path / "lean", **shared, **settings), expected)


def test_bfloat16_trains(tiny_model, tmp_path):
    run = trainer(str(tiny_model), tmp_path, settings={"bf16": True, "use_cpu": True, "max_steps": 15})
    run.train()
    assert run.model.dtype == torch.bfloat16
    assert run.state.log_history[-2]["reward"] > run.state.log_history[0]["reward"] + 0.1


def test_resuming_in_the_middle_of_an_epoch_gives_the_same_weights(tiny_model, tmp_path):
    settings = {"objective": "grpo", "per_device_train_batch_size": 1, "max_steps": 10, "save_steps": 5}
    expected = trained(tiny_model, tmp_path / "whole", **settings)
    again = trainer(str(tiny_model), tmp_path / "again", settings=settings)
    again.train(resume_from_checkpoint=str(tmp_path / "whole/checkpoint-5"))
    assert torch.equal(weights(tmp_path / "again"), expected)


@pytest.mark.parametrize("length", [{"max_steps": 3}, {"max_steps": -1, "num_train_epochs": 1}], ids=str)
def test_resuming_a_finished_run_changes_nothing(tiny_model, tmp_path, length):
    settings = {"per_device_train_batch_size": 2, "lr_scheduler_type": "constant"} | length
    expected = trained(tiny_model, tmp_path, **settings)
    again = trainer(str(tiny_model), tmp_path, settings=settings)
    assert again.train(resume_from_checkpoint=True).global_step == again.state.max_steps
    assert torch.equal(weights(tmp_path), expected)


def test_evaluation_callbacks_and_tensorboard(tiny_model, tmp_path):
    class StopAtSecondEvaluation(TrainerCallback):
        def on_evaluate(self, args, state, control, metrics, **_):
            control.should_training_stop = state.global_step == 4

    settings = {"eval_strategy": "steps", "eval_steps": 2, "report_to": "tensorboard"}
    model = AutoModelForCausalLM.from_pretrained(tiny_model)
    run = trainer(
        model, tmp_path, settings=settings, eval_dataset=ROWS[:2], callbacks=[StopAtSecondEvaluation()]
    )
    assert run.train().global_step == 4
    events = EventAccumulator(str(next(tmp_path.glob("runs/*")))).Reload()
    first, second = events.Scalars("eval/reward")
    assert (first.step, second.step) == (2, 4) and second.value > first.value
    assert len(events.Scalars("train/entropy")) == 4


def test_a_reward_function_is_called_once_for_each_pair_even_across_a_crash(tiny_model, tmp_path):
    calls, broken = [], {" right"}

    def reward(prompt, candidate, target):
        if candidate in broken:
            raise ConnectionError("the judge is down")
        calls.append((prompt, candidate))
        return float(candidate == target)

    rows = [
        {"prompt": r["prompt"], "candidates": r["candidates"], "target": " fly", "other": 1} for r in ROWS * 2
    ]
    with pytest.raises(ConnectionError, match="row 2 and candidate ' right'"):
        trainer(str(tiny_model), tmp_path, rows, reward_func=reward)
    broken.clear()
    trainer(str(tiny_model), tmp_path, rows, reward_func=reward).train()
    trainer(str(tiny_model), tmp_path, rows, reward_func=reward)
    assert calls == [(row["prompt"], candidate) for row in ROWS for candidate in row["candidates"]]


def test_an_edited_reward_function_is_not_served_old_rewards(tiny_model, tmp_path):
    def scaled(weight):
        return lambda prompt, candidate: weight * len(candidate)

    def reward(function):
        return trainer(str(tiny_model), tmp_path, reward_func=function).evaluate(ROWS)["eval_reward"]

    first = reward(scaled(1))
    assert reward(scaled(2)) == pytest.approx(2 * first)
    assert reward(lambda prompt, candidate: -len(candidate)) == pytest.approx(-first)


@pytest.mark.parametrize(
    ("scale", "effect"), [(0.001, "drowns the rewards"), (100, "has no effect"), (0, "all equal")]
)
def test_rewards_on_the_wrong_scale_give_a_warning(tiny_model, tmp_path, scale, effect):
    rows = [row | {"rewards": [reward * scale for reward in row["rewards"]]} for row in ROWS]
    with pytest.warns(UserWarning, match=effect):
        trainer(str(tiny_model), tmp_path, rows)


@pytest.mark.filterwarnings("ignore:rewards within a menu")
@pytest.mark.parametrize("scale", [0.001, 1000])
def test_the_default_bonus_follows_rewards_of_any_scale(tiny_model, tmp_path, scale):
    rows = [row | {"rewards": [reward * scale for reward in row["rewards"]]} for row in ROWS]
    run = trainer(str(tiny_model), tmp_path, rows, {"max_steps": 30})
    run.train()
    best = sum(max(row["rewards"]) for row in rows) / len(rows)
    found = run.evaluate(rows)
    assert found["eval_reward"] > 0.9 * best and run.args.entropy_bonus == 0.03
    assert -found["eval_loss"] == pytest.approx(
        found["eval_reward"] + 0.03 * scale * found["eval_entropy"], rel=1e-5
    )


@pytest.mark.parametrize("objective", ["fgpo", "grpo"])
def test_a_non_finite_loss_stops_before_the_step(tmp_path, objective):
    model = tiny.model()
    model.lm_head.weight.data[3] = float("nan")
    run = trainer(model, tmp_path, settings={"objective": objective}, processing_class=tiny.tokenizer())
    with pytest.raises(UserError, match="the loss is nan at update 1"):
        run.train()
    assert all(parameter.isfinite().all() for parameter in run.model.parameters() if parameter.requires_grad)


def test_256_subsets_train_in_the_memory_of_16(tiny_model, tmp_path):
    def peak_bytes(tools):
        menu = SelectorPrompt(tools, None, True, None).menu
        rows = [
            {
                "prompt": f"{index} " + "which tool " * 20,
                "candidates": menu,
                "rewards": [0] + [1] * (len(menu) - 1),
            }
            for index in range(4)
        ]
        run = trainer(str(tiny_model), tmp_path, rows, {"token_budget": 256, "max_steps": 1})
        with torch.profiler.profile(profile_memory=True) as profile:
            run.train()
        changes = [event for event in profile.profiler.kineto_results.events() if event.name() == "[memory]"]
        changes.sort(key=lambda event: event.start_ns())
        return torch.tensor([event.nbytes() for event in changes]).cumsum(0).max().item()

    assert peak_bytes(8) < 1.5 * peak_bytes(4)
