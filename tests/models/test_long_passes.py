import subprocess
import sys
from pathlib import Path

import pytest
import torch
from peft import LoraConfig, get_peft_model
from torch.utils._python_dispatch import TorchDispatchMode
from torch.utils._pytree import tree_leaves

import tiny
from fullgroup import score_candidates
from fullgroup.models.engines.recurring import NextLogits
from fullgroup.models.scoring import candidates as scoring
from fullgroup.models.scoring.masks import AttentionPattern, LazyMask, tree_pattern
from fullgroup.models.scoring.probe import longest_packable
from plain_scores import MODELS, assert_equals_plain, model_named, next_logits

SCRIPT = Path(__file__).parents[2] / "benchmarks" / "long_prompts.py"
# The first two change their logits after the output layer, and GPT-2 passes its mask by position.
OTHERS = {
    "gemma2": {"final_logit_softcapping": 2.0, "sliding_window": 12},
    "granite": {"logits_scaling": 4.0},
    "gpt2": {"attn_pdrop": 0.0, "embd_pdrop": 0.0, "resid_pdrop": 0.0},
}


def ids(count, seed):
    return torch.randint(400, (count,), generator=torch.Generator().manual_seed(seed)).tolist()


BATCH = [(ids(40, 0), [ids(1, 1), ids(3, 2), ids(4, 3), ids(30, 4)]), (ids(35, 0), [ids(2, 5), ids(3, 6)])]


@pytest.mark.parametrize("kind", OTHERS)
def test_long_passes_equal_plain_ones(kind):
    assert_equals_plain(tiny.model(kind, **OTHERS[kind]), BATCH, 16)


@pytest.mark.parametrize("kind", ["llama", "gemma2", "gpt2"])
@pytest.mark.filterwarnings("ignore:fan_in_fan_out", "ignore:Model has `tie_word")
def test_so_they_do_with_lora_on_the_head_and_gradient_checkpointing(kind):
    model = tiny.model(kind, **OTHERS.get(kind, {}))
    model.gradient_checkpointing_enable()
    targets = ["q_proj", "v_proj", "c_attn", "lm_head"]
    model = get_peft_model(model, LoraConfig(target_modules=targets, init_lora_weights=False))
    assert_equals_plain(model.train(), BATCH, 16)


WIDE = [(ids(3, 0) + ids(5, n), [ids(1 + m % 5, 9 * n + m) for m in range(9)]) for n in range(1, 12)]


@pytest.mark.parametrize("kind", ["llama", "qwen3", *OTHERS])
@pytest.mark.parametrize("budget", [200, 1024])
def test_a_wide_tree_attends_in_runs_and_equals_plain_passes(monkeypatch, kind, budget):
    model, lengths, attend = tiny.model(kind, **OTHERS.get(kind, {})), [], AttentionPattern._attend_in_runs
    monkeypatch.setattr(
        AttentionPattern, "_attend_in_runs", lambda *a: lengths.append(a[1].shape[2]) or attend(*a)
    )
    assert_equals_plain(model, [(prompt[1:], menu) for prompt, menu in WIDE], budget)
    assert lengths and all(length % 64 for length in lengths)


def test_so_it_does_after_a_cached_start_and_in_half_precision():
    model, contexts = tiny.model("llama"), [tuple(ids(6, 0) + ids(9, n)) for n in range(1, 60)]
    plain = torch.stack([next_logits(model, list(context)) for context in contexts]).detach()
    torch.testing.assert_close(NextLogits(model, 1024).of(contexts), plain, atol=1e-4, rtol=0)
    torch.testing.assert_close(
        NextLogits(model.bfloat16(), 1024).of(contexts), plain, atol=0.05 * plain.abs().max(), rtol=0
    )


def test_a_model_that_gives_all_its_logits_is_read_in_blocks():
    model = tiny.model()

    class Older(type(model)):
        def forward(self, input_ids, **inputs):
            return super().forward(input_ids, **inputs)

    model.__class__ = Older
    assert_equals_plain(model, BATCH, 16)
    assert largest_tensor(model, [ids(500, 0)], [[[1, 2]]], 64) < 500 * model.config.vocab_size / 2


def test_menus_that_are_planned_apart_score_alike(monkeypatch):
    monkeypatch.setattr(scoring, "_PLANNED_TOKENS", 1)
    assert_equals_plain(model_named("llama"), BATCH * 2, 64)


class Largest(TorchDispatchMode):
    elements = 0

    def __torch_dispatch__(self, func, types, args=(), kwargs=None):
        result = func(*args, **kwargs or {})
        made = [leaf.numel() for leaf in tree_leaves(result) if type(leaf) is torch.Tensor]
        self.elements = max([self.elements, *made])
        return result


def largest_tensor(model, prompts, candidates, budget):
    longest_packable(model)
    with Largest() as largest:
        scores = torch.cat(score_candidates(model, prompts, candidates, budget))
        torch.autograd.grad(scores.sum(), list(model.parameters()))
    return largest.elements


@pytest.mark.parametrize("name", [name for name in MODELS if "eager" not in name])
def test_no_tensor_is_the_square_of_the_length_or_holds_all_the_logits(name):
    # The widest layer has 256 values a token. A mask would have 800, and the logits over 350.
    largest = largest_tensor(model_named(name), [ids(100, 0)], [[ids(700, 1), ids(20, 2)]], 256)
    assert largest < 800 * 270


def test_any_other_use_of_a_lazy_mask_gets_the_dense_one():
    pattern = tree_pattern(torch.tensor([3, 2, 3]), 2, 1)
    mask = LazyMask(pattern, torch.float32, torch.device("cpu"))
    assert isinstance(mask.to("cpu").detach(), LazyMask)
    expected = [[True, False, False], [True, True, False], [True, False, True]]
    assert (mask[0, 0, :, :3] == 0).tolist() == (mask.to(torch.float64) + 1 == 1)[0, 0].tolist() == expected


@pytest.mark.slow
@pytest.mark.skipif(sys.platform != "linux", reason="reads Linux's peak resident memory")
@pytest.mark.parametrize("options", [[], ["--gradients"]], ids=str)
def test_a_prompt_of_32000_tokens_takes_at_most_one_and_a_half_plain_passes(options):
    def peak(work):
        command = [sys.executable, SCRIPT, "--only", work, *options]
        return float(subprocess.run(command, capture_output=True, check=True).stdout.split()[0])

    assert peak("large menu") < 1.5 * peak("plain pass")
