from collections import Counter
from types import SimpleNamespace

import pytest
import torch

import tiny
from fullgroup.errors import UserError
from fullgroup.gpu_check.machine import QWEN3_14B, QWEN25_7B
from fullgroup.gpu_check.subjects import random_model, with_lora
from fullgroup.models.scoring import budget
from fullgroup.models.scoring.budget import resolve_budget


def test_a_given_budget_stands_and_a_cpu_has_its_own():
    assert [resolve_budget(tiny.model(), given) for given in (None, 7)] == [1024, 7]
    with pytest.raises(UserError, match="token_budget must be positive, got 0"):
        resolve_budget(tiny.model(), 0)


@pytest.mark.parametrize(
    ("shape", "gigabytes", "training", "scoring"),
    [(QWEN25_7B, 85, 3328, 4096), (QWEN25_7B, 24, 256, 1792), (QWEN3_14B, 85, 1792, 4096)],
)
def test_a_gpus_budget_follows_what_the_weights_leave(monkeypatch, shape, gigabytes, training, scoring):
    model, sized = with_lora(random_model(shape, torch.device("meta"))), budget.fixed_bytes
    card = SimpleNamespace(total_memory=gigabytes * 1e9)
    monkeypatch.setattr(torch.nn.Parameter, "is_cuda", True, raising=False)
    monkeypatch.setattr(torch.cuda, "get_device_properties", lambda device: card)
    monkeypatch.setattr(budget, "fixed_bytes", lambda it: Counter({torch.device("cuda"): sized(it).total()}))
    assert resolve_budget(model, None) == training
    with torch.no_grad():
        assert resolve_budget(model, None) == scoring
