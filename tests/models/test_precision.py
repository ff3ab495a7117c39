import copy
import warnings

import pytest
import torch
from peft import LoraConfig, get_peft_model

import tiny
from fullgroup import score_candidates
from fullgroup.models.hub.adapters import AdapterSwitch
from fullgroup.models.scoring.adapter_check import warn_if_adapter_changes_nothing
from fullgroup.models.scoring.lora import fuse_lora

MENUS = [[1, 2, 3], [4, 5]], [[[6, 7], [8]], [[9], [10, 11]]]


def with_update(model, size, targets=("q_proj", "down_proj")):
    model = get_peft_model(model, LoraConfig(target_modules=list(targets)))
    for name, parameter in model.named_parameters():
        if "lora_B" in name:
            torch.nn.init.normal_(parameter, std=size)
    return model


@pytest.mark.parametrize("bias", [False, True])
@pytest.mark.parametrize("autocast", [False, True])
def test_an_update_below_the_last_digit_survives_on_average(bias, autocast):
    torch.manual_seed(0)
    exact = with_update(torch.nn.Sequential(torch.nn.Linear(64, 256, bias=bias)), 3e-5, ["0"])
    x = torch.randn(2048, 64)

    @torch.no_grad()
    def change(model, x):
        with model.disable_adapter():
            before = model(x)
        return (model(x).float() - before.float()).flatten()

    theirs, true = copy.deepcopy(exact), change(exact, x)
    if not autocast:
        theirs.base_model.model[0].base_layer.bfloat16()
    with torch.autocast("cpu", enabled=autocast):
        changes = [change(model, x.bfloat16()) for model in (theirs, fuse_lora(copy.deepcopy(theirs)))]
    kept = [float(found @ true / (true @ true)) for found in changes]
    assert kept[0] < 0.2
    assert kept[1] == pytest.approx(1, abs=0.1)


@pytest.mark.parametrize("dtype", [torch.float32, torch.bfloat16], ids=str)
@pytest.mark.parametrize("size", [0, 1e-14, 1e-2])
def test_only_an_adapter_without_effect_is_warned_about(dtype, size):
    model = tiny.model(attention_bias=True)
    torch.nn.init.normal_(model.model.layers[0].self_attn.q_proj.bias)
    model = fuse_lora(with_update(model.to(dtype), size))
    trained = [parameter.requires_grad for parameter in model.parameters()]
    with warnings.catch_warnings(record=True) as caught:
        warnings.simplefilter("always")
        assert warn_if_adapter_changes_nothing(model, *MENUS) == (size < 1e-2)
    assert ["changes none of 4 scores" in str(each.message) for each in caught] == [True] * (size < 1e-2)
    assert trained == [parameter.requires_grad for parameter in model.parameters()]


def test_a_saved_adapter_scores_in_half_precision_as_it_did_in_training(tmp_path):
    trained = fuse_lora(with_update(tiny.model().bfloat16(), 1e-3))
    trained.save_pretrained(tmp_path)
    loaded = AdapterSwitch(copy.deepcopy(trained).unload()).load(tmp_path)
    assert torch.equal(*(torch.cat(score_candidates(model, *MENUS)) for model in (trained, loaded)))


def test_a_model_without_an_adapter_is_let_be():
    assert not warn_if_adapter_changes_nothing(tiny.model(), *MENUS)
