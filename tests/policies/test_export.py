"""An export gives what was tested, or is refused."""

import json

import pytest
import torch
from peft import LoraConfig, get_peft_model
from transformers import AutoModelForCausalLM

import routing
import tiny
from fullgroup import FGPOConfig, FGPOTrainer
from fullgroup.cli.main import main
from fullgroup.config.dining import Philosopher
from fullgroup.config.training import MenuTraining
from fullgroup.errors import UserError
from fullgroup.models.hub.pretrained import load_pretrained
from fullgroup.policies.export import export
from fullgroup.policies.policy_file import PolicyFile

pytestmark = pytest.mark.filterwarnings("ignore::UserWarning")
ENDS = ["embed_tokens", "lm_head"]


def trained(model, folder, lora=None, **settings):
    args = FGPOConfig(str(folder), **{"max_steps": 2, "learning_rate": 0.02, "disable_tqdm": True} | settings)
    config = LoraConfig(**{"target_modules": ["q_proj", "v_proj"], "task_type": "CAUSAL_LM"} | (lora or {}))
    FGPOTrainer(str(model), args, routing.rows()[::10], peft_config=config).train()
    return folder


@torch.no_grad()
def logits(model):
    return model.eval()(input_ids=torch.arange(len(tiny.tokenizer()))[None]).logits


@pytest.fixture(scope="module")
def tied(tmp_path_factory):
    return tiny.save(tmp_path_factory.mktemp("tied"), tie_word_embeddings=True, pad_token_id=None)


@pytest.mark.parametrize(
    ("lora", "stays_tied"),
    [
        ({}, True),
        ({"target_modules": ["q_proj", "lm_head"]}, False),
        ({"target_modules": ["q_proj", "embed_tokens"]}, False),
        ({"target_modules": ENDS}, False),
        ({"target_modules": ENDS, "use_dora": True}, False),
        ({"target_modules": ["q_proj", "embed_tokens"], "ensure_weight_tying": True}, None),
        ({"modules_to_save": ["lm_head"]}, False),
        ({"modules_to_save": ["embed_tokens"]}, False),
        ({"modules_to_save": ENDS}, False),
        ({"modules_to_save": ["embed_tokens"], "ensure_weight_tying": True}, True),
        ({"trainable_token_indices": list(range(200, 300))}, True),
        ({"init_lora_weights": "pissa"}, True),
    ],
    ids=str,
)
def test_an_adapter_on_tied_embeddings_merges(tied, tmp_path, lora, stays_tied):
    export(source := trained(tied, tmp_path / "trained", lora), tmp_path / "out", merge=True)
    merged = AutoModelForCausalLM.from_pretrained(tmp_path / "out")
    torch.testing.assert_close(logits(merged), logits(load_pretrained(source, {})), atol=1e-3, rtol=0)
    assert stays_tied in (None, merged.config.tie_word_embeddings)


@pytest.mark.parametrize(
    ("settings", "generates"),
    [
        ({}, True),
        ({"policy": "mean"}, False),
        ({"policy": "mean", "stay_on_menu": True}, True),
        ({"policy": "mean", "objective": "sft"}, True),
        ({"stay_on_menu": False}, False),
        ({"objective": "grpo", "menu_weight": 0}, False),
    ],
    ids=str,
)
def test_only_what_was_taught_to_generate_is_served(tiny_model, tmp_path, capsys, settings, generates):
    command = ["export", str(trained(tiny_model, tmp_path / "trained", **settings)), str(tmp_path / "out")]
    assert MenuTraining(**settings).generates == generates == (main(command) == 0)
    if not generates:
        assert "never taught to generate" in capsys.readouterr().err and not (tmp_path / "out").exists()
        assert main([*command, "--for-ranking"]) == 0 and "vllm" not in capsys.readouterr().out


def test_which_other_arms_generate():
    arms = [MenuTraining(objective=name) for name in ("dpo", "untrained")] + [Philosopher()]
    assert not any(arm.generates for arm in arms)
    assert (
        MenuTraining(objective="grpo", mode="free").generates and Philosopher(objective="natural").generates
    )


def test_a_studys_adapter_says_whether_it_generates(routers, tmp_path):
    with pytest.raises(UserError, match="never taught"):
        export(tmp_path / f"{routers.root}/adapters/paper/seed0", tmp_path / "out", merge=True)


def small_adapter(base, folder, size, **saved):
    torch.manual_seed(0)
    model = get_peft_model(
        AutoModelForCausalLM.from_pretrained(base), LoraConfig(target_modules="all-linear")
    )
    for name, weight in model.named_parameters():
        if "lora_B" in name:
            weight.data.normal_(std=size)
    model.save_pretrained(folder)
    PolicyFile(**saved).write(folder)
    return folder


@pytest.mark.parametrize(
    ("merge", "dtype", "served"),
    [(True, "float32", "float32"), (True, "float16", "float16"), (False, "float32", "bfloat16")],
)
def test_the_command_names_the_dtype(tiny_model, tmp_path, merge, dtype, served):
    command = export(small_adapter(tiny_model, tmp_path / "a", 0.1), tmp_path / "out", merge, dtype)
    assert command.endswith(f"--dtype {served}") and command in (tmp_path / "out/README.md").read_text()


@pytest.mark.parametrize("merge", [True, False])
def test_an_update_that_half_precision_would_round_away_is_refused(tmp_path, merge):
    tiny.model().bfloat16().save_pretrained(base := tmp_path / "base")
    tiny.tokenizer().save_pretrained(base)
    with pytest.raises(UserError, match=r"would keep only \d+%"):
        export(small_adapter(base, tmp_path / "a", 1e-4), tmp_path / "out", merge, "bfloat16")


@pytest.mark.parametrize("start", ["pissa", "olora", "pissa_niter_2"])
def test_an_adapter_that_changes_its_base_is_not_served_on_the_plain_one(tiny_model, tmp_path, start):
    source = trained(tiny_model, tmp_path / "trained", {"init_lora_weights": start})
    with pytest.raises(UserError, match="use --format merged"):
        export(source, tmp_path / "out", merge=False)


def test_a_philosopher_is_served_by_draws(tiny_model, tmp_path):
    source = small_adapter(tiny_model, tmp_path / "a", 0.1, policy="sum", temperature=0.7, generates=True)
    export(source, tmp_path / "out", merge=True)
    decoding = json.loads((tmp_path / "out/generation_config.json").read_text())
    assert (decoding["do_sample"], decoding["temperature"], decoding["top_k"]) == (True, 0.7, 0)
