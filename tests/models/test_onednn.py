import pytest
import torch
from peft import LoraConfig, get_peft_model

import tiny
from fullgroup.models.hub import onednn


@pytest.mark.skipif(not torch.backends.mkldnn.is_available(), reason="this PyTorch has no oneDNN")
@pytest.mark.parametrize("lora", [True, False])
def test_outputs_and_gradients_are_those_of_plain_layers(monkeypatch, lora):
    monkeypatch.setattr(onednn, "_pays", lambda: True)
    results = []
    for change in (lambda model: model, onednn.speed_up):
        model = change(tiny.model(attention_bias=True))
        layer = type(model.lm_head)
        if lora:
            model = get_peft_model(model, LoraConfig(target_modules="all-linear", init_lora_weights=False))
        loss = model(input_ids=torch.arange(80).view(2, 40), labels=torch.arange(80).view(2, 40)).loss
        results.append([loss, *torch.autograd.grad(loss, [p for p in model.parameters() if p.requires_grad])])
    assert layer is onednn.Linear
    torch.testing.assert_close(*results)
