"""Whether bfloat16 on this device gives what plain float32 passes give."""

from collections.abc import Sequence
from typing import Any

import torch
from torch import Tensor

from fullgroup.gpu_check.machine import Machine
from fullgroup.gpu_check.report import Measurement
from fullgroup.gpu_check.subjects import (
    ALPHA,
    RANK,
    Lora,
    MenuIds,
    menu_loss,
    packed_scores,
    random_menu,
    random_model,
    separate_scores,
    set_precision,
    trained,
    updater,
    with_lora,
)
from fullgroup.models.scoring.probe import longest_packable

UPDATES = 16


def scores(machine: Machine) -> list[Measurement]:
    """In one pass, and in passes so far beyond their budget that they are recomputed and read in blocks."""
    model = adapted(machine)
    menus = [random_menu(machine.shallow, 96, seed) for seed in range(2)]
    set_precision(model, torch.float32)
    exact = torch.cat([separate_scores(model, menu) for menu in menus])
    exact_gradient = _gradient(model, exact, menus)
    set_precision(model, torch.bfloat16)
    figures = [Measurement("packs a tree", float(longest_packable(model) > 0), least=1)]
    for name, budget in (("one pass", 1024), ("stretched passes", 48)):
        found = packed_scores(model, menus, budget)
        drift = distance(_gradient(model, found, menus), exact_gradient)
        figures += [
            Measurement(f"{name}, largest error of a score", (found - exact).abs().max().item(), most=0.3),
            Measurement(f"{name}, error of the gradient over its norm", drift, most=0.1),
        ]
    return figures


def small_updates(machine: Machine) -> list[Measurement]:
    """The change of the scores by a short training in bfloat16, projected on that in float32."""
    model = with_lora(random_model(machine.shallow, machine.device))
    menus = [random_menu(machine.shallow, 32, seed) for seed in range(2)]
    start = [parameter.detach().clone() for parameter in trained(model)]

    def change(dtype: torch.dtype) -> Tensor:
        set_precision(model, dtype)
        for parameter, value in zip(trained(model), start, strict=True):
            parameter.data.copy_(value)
        step, before = updater(model), packed_scores(model, menus, 1024).detach()
        for _ in range(UPDATES):
            step([menu_loss(packed_scores(model, menus, 1024), menus)])
        return packed_scores(model, menus, 1024).detach() - before

    exact, found = change(torch.float32), change(torch.bfloat16)
    return [
        Measurement("mean change of a score in float32", exact.abs().mean().item(), least=1e-4),
        Measurement(
            "share of it that is kept", (found @ exact / (exact @ exact)).item(), least=0.8, most=1.2
        ),
    ]


def peft_layers(machine: Machine) -> list[Measurement]:
    """The layers that training uses, against the stand-in on which the other checks run."""
    from peft import LoraConfig, get_peft_model

    stand_in, menus = adapted(machine), [random_menu(machine.shallow, 96)]
    base = random_model(machine.shallow, machine.device)
    config = LoraConfig(r=RANK, lora_alpha=ALPHA, target_modules="all-linear", task_type="CAUSAL_LM")
    model = get_peft_model(base, config)
    for theirs, ours in zip(trained(model), trained(stand_in), strict=True):
        theirs.data.copy_(ours)
    expected, found = (packed_scores(each, menus, 1024) for each in (stand_in, model))
    drift = distance(_gradient(model, found, menus), _gradient(stand_in, expected, menus))
    return [
        Measurement("largest difference of a score", (found - expected).abs().max().item(), most=1e-3),
        Measurement("difference of the gradient over its norm", drift, most=0.03),
    ]


def adapted(machine: Machine) -> Any:
    """With an adapter that is not zero, so that both of its matrices have a gradient."""
    model = with_lora(random_model(machine.shallow, machine.device))
    for module in model.modules():
        if isinstance(module, Lora):
            torch.nn.init.normal_(module.up.weight, std=0.01)
    return model


def _gradient(model: Any, scores: Tensor, menus: Sequence[MenuIds]) -> Tensor:
    parts = torch.autograd.grad(menu_loss(scores, menus), trained(model))
    return torch.cat([part.flatten() for part in parts])


def distance(found: Tensor, expected: Tensor) -> float:
    return ((found - expected).norm() / expected.norm()).item()
