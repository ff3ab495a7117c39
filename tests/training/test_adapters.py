"""The models that people bring: what is trained is what they meant, and what reloads is what was trained."""

import copy
import shutil

import peft
import pytest
import torch
from peft import LoraConfig, PeftModel, get_peft_model
from safetensors.torch import load_file
from transformers import AutoModelForCausalLM

import tiny
from fullgroup import FGPOConfig, FGPOTrainer, rank_candidates
from fullgroup.errors import UserError
from fullgroup.models.hub.adapters import AdapterSwitch

ROW = {"prompt": "which fork", "candidates": [" left", " right", " wait"], "rewards": [0.0, 1.0, 0.2]}
CAUSAL = {"task_type": "CAUSAL_LM"}
load = AutoModelForCausalLM.from_pretrained


def quick(names, *chosen):
    """The others are left to the slow tests."""
    return [name if name in chosen else pytest.param(name, marks=pytest.mark.slow) for name in names]


def lora(**more):
    return LoraConfig(**{"r": 2, "target_modules": ["q_proj", "v_proj"]} | CAUSAL | more)


def policy(model, row=ROW, **keywords):
    found = dict(rank_candidates(model, row["prompt"], row["candidates"], **keywords))
    return torch.tensor([found[entry] for entry in row["candidates"]])


def trainer(model, folder, config=None, row=ROW, tokenizer=None, **settings):
    usual = {"max_steps": 2, "learning_rate": 0.02, "save_strategy": "no", "disable_tqdm": True}
    args = FGPOConfig(output_dir=str(folder), **usual | settings)
    return FGPOTrainer(model, args, [row], [row], processing_class=tokenizer, peft_config=config)


def assert_learns_and_reloads(run, row=ROW):
    before = policy(run.model, row, tokenizer=run.processing_class)
    run.train()
    after = policy(run.model, row, tokenizer=run.processing_class)
    assert after[1] > before[1]
    torch.testing.assert_close(policy(run.args.output_dir, row), after)
    return before


@pytest.fixture(scope="module")
def adapter(tiny_model, tmp_path_factory):
    folder = tmp_path_factory.mktemp("adapter")
    torch.manual_seed(0)
    get_peft_model(load(tiny_model), lora(init_lora_weights=False)).save_pretrained(folder)
    return folder


def own_loader(base, adapter):
    (model := load(base)).load_adapter(str(adapter))
    return model


def merged_in_place(base, adapter):
    (model := PeftModel.from_pretrained(load(base), adapter)).merge_adapter()
    return model


def second_of_two(base, adapter):
    model = get_peft_model(load(base), lora())
    model.load_adapter(adapter, "second")
    model.set_adapter("second")
    return model


BROUGHT = {
    "folder": lambda base, adapter: adapter,
    "frozen": lambda base, adapter: PeftModel.from_pretrained(load(base), adapter),
    "named": lambda base, adapter: PeftModel.from_pretrained(load(base), adapter, "mine"),
    "from_pretrained": lambda base, adapter: load(adapter),
    "load_adapter": own_loader,
    "merged in place": merged_in_place,
    "second of two": second_of_two,
    "compiled": lambda base, adapter: torch.compile(BROUGHT["frozen"](base, adapter), backend="eager"),
}


@pytest.mark.parametrize("form", quick(BROUGHT, "folder", "frozen", "load_adapter"))
def test_an_adapter_trains_further(tiny_model, adapter, tmp_path, form):
    run = trainer(BROUGHT[form](tiny_model, adapter), tmp_path, gradient_checkpointing=True)
    torch.testing.assert_close(assert_learns_and_reloads(run), policy(adapter, policy="constrained"))
    saved, given = (load_file(folder / "adapter_model.safetensors") for folder in (tmp_path, adapter))
    # Undoing a merge leaves rounding in the base's weights, which is saved too.
    assert saved.keys() == given.keys() or form == "merged in place"


@pytest.mark.parametrize("form", quick(["folder", "load_adapter", "merged in place", "unloaded"], "folder"))
def test_a_new_adapter_on_an_old_one_keeps_both(tiny_model, adapter, tmp_path, form):
    if form == "unloaded":
        model = BROUGHT["frozen"](tiny_model, adapter).merge_and_unload()
    else:
        model = BROUGHT[form](tiny_model, adapter)
    with pytest.warns(UserWarning, match="merge"):
        run = trainer(model, tmp_path, lora(target_modules=["q_proj", "up_proj"]))
        torch.testing.assert_close(assert_learns_and_reloads(run), policy(adapter, policy="constrained"))
    torch.testing.assert_close(
        policy(PeftModel.from_pretrained(load(tiny_model), tmp_path)), policy(tmp_path)
    )


METHODS = {
    "dora": lambda: lora(use_dora=True),
    "pissa": lambda: lora(init_lora_weights="pissa"),
    "random pissa": lambda: lora(init_lora_weights="pissa_niter_1"),
    "no task type": lambda: lora(task_type=None),
    "alora": lambda: lora(alora_invocation_tokens=tiny.tokenizer()(" fork")["input_ids"]),
    "ia3": lambda: peft.IA3Config(**CAUSAL),
    "vera": lambda: peft.VeraConfig(r=4, target_modules=["v_proj"], **CAUSAL),
    "layer norms": lambda: peft.LNTuningConfig(**CAUSAL),
    "prompt": lambda: peft.PromptTuningConfig(num_virtual_tokens=3, **CAUSAL),
    "p-tuning": lambda: peft.PromptEncoderConfig(num_virtual_tokens=3, encoder_hidden_size=8, **CAUSAL),
    "prefix": lambda: peft.PrefixTuningConfig(num_virtual_tokens=3, **CAUSAL),
}


@pytest.mark.parametrize("method", quick(METHODS, "p-tuning"))
def test_each_method_trains_resumes_and_trains_further(tiny_model, tmp_path, method):
    settings = {"save_strategy": "steps", "save_steps": 1, "learning_rate": 0.003}
    assert_learns_and_reloads(trainer(tiny_model, tmp_path / "whole", METHODS[method](), **settings))
    again = trainer(tiny_model, tmp_path / "again", METHODS[method](), **settings)
    again.train(str(tmp_path / "whole/checkpoint-1"))
    torch.testing.assert_close(policy(tmp_path / "again"), policy(tmp_path / "whole"))
    assert_learns_and_reloads(trainer(tmp_path / "whole", tmp_path / "further", learning_rate=0.003))


NEW = len(tiny.tokenizer())
EMBEDDINGS = {
    "frozen": lambda: lora(),
    "both saved": lambda: lora(modules_to_save=["embed_tokens", "lm_head"]),
    "head saved": lambda: lora(modules_to_save=["lm_head"]),
    "input saved": lambda: lora(modules_to_save=["embed_tokens"]),
    "targeted": lambda: lora(target_modules=["embed_tokens", "v_proj"]),
    "new tokens": lambda: lora(trainable_token_indices=[NEW, NEW + 1]),
    "tokens alone": lambda: peft.TrainableTokensConfig(token_indices=[NEW, NEW + 1], **CAUSAL),
    "prompt": METHODS["prompt"],
    "all weights": lambda: None,
}


@pytest.mark.parametrize("tied", quick([False, True], True))
@pytest.mark.parametrize("how", quick(EMBEDDINGS, "new tokens", "prompt"))
@pytest.mark.filterwarnings("error:.*frozen weights differ")
def test_added_tokens_reload(tmp_path, how, tied):
    model = load(tiny.save(tmp_path / "base", tie_word_embeddings=tied))
    tokenizer = copy.deepcopy(tiny.tokenizer())
    tokenizer.add_tokens(["<a>", "<b>"])
    row = ROW | {"prompt": "<a> fork", "candidates": ["<a>", "<b>", " wait"]}
    with pytest.raises(UserError, match="row 0: the token '<b>' .*resize_token_embeddings"):
        trainer(model, tmp_path / "out", row=row, tokenizer=tokenizer)
    model.resize_token_embeddings(len(tokenizer), pad_to_multiple_of=64, mean_resizing=False)
    assert_learns_and_reloads(
        trainer(model, tmp_path / "out", EMBEDDINGS[how](), row, tokenizer, learning_rate=1e-3), row
    )
    assert_learns_and_reloads(trainer(tmp_path / "out", tmp_path / "more", row=row, learning_rate=1e-3), row)


@pytest.mark.slow
def test_a_merge_that_untied_the_head_reloads(tmp_path):
    first = trainer(
        tiny.save(tmp_path / "base", tie_word_embeddings=True), tmp_path, EMBEDDINGS["head saved"]()
    )
    first.train()
    assert_learns_and_reloads(trainer(first.model.merge_and_unload(), tmp_path / "out", lora()))


@pytest.mark.slow
def test_weights_that_are_trained_beside_the_adapter_are_saved_and_resumed(tiny_model, adapter, tmp_path):
    def run(folder):
        model = second_of_two(tiny_model, adapter)
        model.get_base_model().model.norm.requires_grad_(True)
        return trainer(model, tmp_path / folder, save_strategy="steps", save_steps=1)

    assert_learns_and_reloads(run("whole"))
    run("again").train(str(tmp_path / "whole/checkpoint-1"))
    assert torch.equal(policy(tmp_path / "again"), policy(tmp_path / "whole"))
    torch.testing.assert_close(
        policy(tmp_path / "whole/default", tokenizer=tiny.tokenizer()), policy(tiny_model, policy="mean")
    )


def test_the_best_checkpoint_is_the_one_that_is_saved(tiny_model, adapter, tmp_path):
    each = {"save_strategy": "steps", "save_steps": 1, "eval_strategy": "steps", "eval_steps": 1}
    worst = {"load_best_model_at_end": True, "metric_for_best_model": "reward", "greater_is_better": False}
    trainer(own_loader(tiny_model, adapter), tmp_path, **each, **worst).train()
    assert torch.equal(policy(tmp_path), policy(tmp_path / "checkpoint-1"))
    assert not torch.equal(policy(tmp_path), policy(tmp_path / "checkpoint-2"))


@pytest.mark.slow
def test_a_folder_that_is_used_again_holds_the_last_run(tiny_model, tmp_path):
    for config in (lora(), None, lora()):
        assert_learns_and_reloads(trainer(tiny_model, tmp_path, config, learning_rate=1e-3))


def test_an_adapter_that_transformers_loaded_in_bfloat16_trains_in_float32(tiny_model, adapter, tmp_path):
    run = trainer(load(adapter, dtype="bfloat16"), tmp_path)
    assert {weight.dtype for weight in run.model.parameters() if weight.requires_grad} == {torch.float32}


def test_a_part_that_was_frozen_stays_so_and_an_adapter_without_effect_is_reported(tiny_model, tmp_path):
    model = get_peft_model(load(tiny_model), lora())
    for name, weight in model.named_parameters():
        weight.requires_grad_("lora_A" in name)  # B stays zero
    with pytest.warns(UserWarning, match="adapter changes none of 3 scores"):
        trainer(model, tmp_path).train()
    assert all(weight.requires_grad == ("lora_A" in name) for name, weight in model.named_parameters())


def test_adapters_that_could_only_be_stacked_or_dropped_are_refused(tiny_model, adapter, tmp_path):
    both = second_of_two(tiny_model, adapter)
    with pytest.raises(UserError, match="has the adapter 'second', and peft_config asks for another"):
        trainer(both, tmp_path, lora())
    with pytest.raises(UserError, match="is no PeftModel"):
        trainer(both.get_base_model(), tmp_path, lora())
    both.base_model.set_adapter(["default", "second"])
    with pytest.raises(UserError, match="default, second are all active"):
        trainer(both, tmp_path)


@pytest.mark.parametrize("file", ["adapter_model.safetensors", "adapter_config.json"])
def test_a_truncated_adapter_is_named(tiny_model, adapter, tmp_path, file):
    cut = shutil.copytree(adapter, tmp_path / "cut")
    (cut / file).write_bytes((cut / file).read_bytes()[:-20])
    for use in (
        lambda: policy(cut),
        lambda: trainer(cut, tmp_path),
        lambda: trainer(adapter, tmp_path).train(str(cut)),
        lambda: AdapterSwitch(tiny.model()).load(cut),
    ):
        with pytest.raises(UserError, match=f"cut/{file} is truncated"):
            use()
