import copy

import pytest
import torch
from peft import LoraConfig, PeftModel, get_peft_model

import tiny
from fullgroup.models.scoring.lora import fuse_lora

IDS = torch.tensor([[1, 2, 3, 4], [5, 6, 7, 8]])


def pair(dtype=torch.float32, **options):
    config = LoraConfig(lora_alpha=24, target_modules="all-linear", init_lora_weights=False, **options)
    plain = get_peft_model(tiny.model(attention_bias=True, mlp_bias=True).to(dtype), config)
    return plain, fuse_lora(copy.deepcopy(plain))


def assert_alike(*models):
    torch.testing.assert_close(*results_of(*models), atol=1e-5, rtol=1e-4)


def results_of(*models):
    results = []
    for model in models:
        torch.manual_seed(0)
        logits = model(input_ids=IDS).logits
        trained = [parameter for parameter in model.parameters() if parameter.requires_grad]
        loss = logits.square().mean()
        results.append((logits, loss.requires_grad and torch.autograd.grad(loss, trained, allow_unused=True)))
    return results


@pytest.mark.parametrize(
    "options",
    [{}, {"use_rslora": True}, {"use_dora": True}, {"lora_bias": True}, {"bias": "all"}]
    + [{"lora_dropout": 0.5}],
    ids=str,
)
def test_results_and_gradients_equal_pefts(options):
    assert_alike(*(model.train() for model in pair(**options)))


def test_ordinary_lora_is_added_in_place():
    counts = []
    for model in pair():
        with torch.profiler.profile() as profile:
            model(input_ids=IDS)
        counts.append(sum(event.name == "aten::addmm_" for event in profile.events()))
    assert counts == [0, 7 * model.config.num_hidden_layers]


def test_switching_merging_and_saving_work_as_before(tmp_path):
    plain, fused = pair()
    with plain.disable_adapter(), fused.disable_adapter():
        assert_alike(plain, fused)
    fused.save_pretrained(tmp_path)
    loaded = PeftModel.from_pretrained(copy.deepcopy(plain).unload(), tmp_path, is_trainable=True)
    assert_alike(plain, loaded)
    plain.merge_adapter(), fused.merge_adapter()
    assert_alike(plain, fused)


@pytest.mark.parametrize("dtype", [torch.bfloat16, torch.float16, torch.float32], ids=str)
def test_half_precision_and_autocast_differ_from_pefts_by_rounding(dtype):
    with torch.autocast("cpu", enabled=dtype == torch.float32):
        theirs, ours = results_of(*pair(dtype))
    assert ours[0].dtype == theirs[0].dtype
    for mine, other in zip((ours[0], *ours[1]), (theirs[0], *theirs[1]), strict=True):
        assert (mine - other).float().norm() < 0.15 * other.float().norm()
