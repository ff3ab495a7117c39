"""What `FGPOTrainer` does unasked: it keeps credentials to itself, and trains float32 weights."""

import pickle
from copy import deepcopy
from dataclasses import asdict, replace

import pytest
import torch
from peft import LoraConfig
from transformers import AutoModelForCausalLM

import routing
from fullgroup import FGPOConfig, FGPOTrainer, rank_candidates

SECRET = "hf_madeUpForThisTest"
ROWS = routing.rows()[::10]


def lora(**more):
    return LoraConfig(target_modules=["q_proj"], task_type="CAUSAL_LM", **more)


@pytest.mark.parametrize("late", [False, True])
def test_a_token_loads_the_model_and_is_saved_nowhere(tiny_model, tmp_path, monkeypatch, late):
    options = {"adapter_kwargs": {"token": SECRET}, "dtype": torch.float32} | (
        {} if late else {"token": SECRET}
    )
    args = FGPOConfig(
        str(tmp_path),
        max_steps=1,
        save_steps=1,
        report_to="tensorboard",
        hub_token=SECRET,
        model_init_kwargs=options,
    )
    args = deepcopy(replace(args))
    if late:
        args.model_init_kwargs["token"] = SECRET
    load, given = AutoModelForCausalLM.from_pretrained, []
    monkeypatch.setattr(
        AutoModelForCausalLM,
        "from_pretrained",
        lambda name, **more: given.append(more["token"]) or load(name),
    )
    FGPOTrainer(str(tiny_model), args, ROWS, peft_config=lora()).train()
    assert given == [SECRET] and args.hub_token == SECRET
    files = [path for path in tmp_path.rglob("*") if path.is_file()]
    assert any("tfevents" in path.name for path in files) and (tmp_path / "checkpoint-1").is_dir()
    assert [path for path in files if SECRET.encode() in path.read_bytes()] == []
    shown = [
        args,
        args.to_dict(),
        args.to_json_string(),
        args.to_sanitized_dict(),
        asdict(args)["model_init_kwargs"],
    ]
    assert SECRET not in str(shown)
    assert pickle.loads(pickle.dumps(args.model_init_kwargs))["token"] is None
    assert args.model_init_kwargs["dtype"] is torch.float32


@pytest.mark.filterwarnings("ignore::UserWarning")
@pytest.mark.parametrize(
    ("loaded", "bf16", "config"),
    [
        (False, True, None),
        (True, True, None),
        (True, False, None),
        (False, True, lora(modules_to_save=["embed_tokens", "lm_head"])),
        (True, False, lora(modules_to_save=["lm_head", "norm"])),
        (True, False, lora(modules_to_save=["embed_tokens"])),
    ],
    ids=range(6),
)
def test_small_updates_move_the_weights_that_are_trained(tiny_model, tmp_path, loaded, bf16, config):
    model = AutoModelForCausalLM.from_pretrained(tiny_model, dtype="bfloat16") if loaded else str(tiny_model)
    args = FGPOConfig(str(tmp_path), max_steps=2, bf16=bf16, use_cpu=True, save_strategy="no")
    trainer = FGPOTrainer(model, args, ROWS, ROWS, peft_config=deepcopy(config))
    trained = {name: weight for name, weight in trainer.model.named_parameters() if weight.requires_grad}
    before = {name: weight.clone() for name, weight in trained.items() if "embed_tokens" not in name}
    assert trainer.evaluate()["eval_entropy"] > 0
    trainer.train()
    assert {weight.dtype for weight in trained.values()} == {torch.float32}
    moved = torch.cat([(trained[name] != old).flatten() for name, old in before.items()])
    assert moved.float().mean() > 0.95
    ranked = rank_candidates(trainer.model, ROWS[0]["prompt"], routing.MENU)
    assert sum(entry.probability for entry in ranked) == pytest.approx(1, abs=1e-3)
