"""Whether the scorer keeps to its memory and its speed on this device."""

import statistics
from collections.abc import Callable, Iterable
from dataclasses import replace
from typing import Any

import torch
from torch import Tensor

from fullgroup.gpu_check.machine import DoesNotFit, Machine, Shape
from fullgroup.gpu_check.report import Measurement
from fullgroup.gpu_check.subjects import (
    MenuIds,
    menu_loss,
    packed_scores,
    random_menu,
    random_model,
    separate_scores,
    updater,
    with_lora,
)
from fullgroup.models.scoring.budget import LARGEST_BUDGET, bytes_per_token, fixed_bytes, resolve_budget

Losses = Callable[[], Iterable[Tensor]]

GB = 1e9
_SPARE = 5 * GB
"""Beyond the weights and the optimizer: the smallest budget's activations, and CUDA's own memory."""


def long_prompt(machine: Machine) -> list[Measurement]:
    shape = replace(machine.small, layers=2)
    model = random_model(shape, machine.device)
    menu = random_menu(shape, machine.long_prompt)
    with torch.no_grad():
        packed_scores(model, [random_menu(shape, 1)], machine.budget)  # libraries make their workspaces once
        plain = machine.peak(lambda: separate_scores(model, MenuIds(menu.prompt, menu.candidates[:1])))
        packed = machine.peak(lambda: packed_scores(model, [menu], machine.budget))
    return [
        Measurement("tokens of the prompt", len(menu.prompt)),
        Measurement("GB of a plain pass, beyond the weights", plain / GB),
        Measurement("the scorer's memory over that", packed / plain, most=1.5),
    ]


def memory_7b(machine: Machine) -> list[Measurement]:
    return _memory(machine, machine.small)


def memory_14b(machine: Machine) -> list[Measurement]:
    return _memory(machine, machine.large)


def _memory(machine: Machine, shape: Shape) -> list[Measurement]:
    """Updates that fill the budget with a prompt, with replies that all need logits, and four times over."""
    model = whole_model(machine, shape)
    budget, step = resolve_budget(model, machine.budget), updater(model)

    def peak(menus: list[MenuIds]) -> int:
        return machine.peak(lambda: step([packed_scores(model, menus, budget).mean()]))

    peak([random_menu(shape, 1)])  # Adam's state is made once
    # A menu's replies are 7 nodes, and 3.5 more for each.
    wide = [random_menu(shape, 1, seed, max(2 * (budget - 8) // 7, 1)) for seed in range(4)]
    full, fourfold = max(peak([random_menu(shape, max(budget - 63, 1))]), peak(wide[:1])), peak(wide)
    whole = max(full, fourfold) + fixed_bytes(model).total()
    return [
        Measurement("token budget", budget),
        Measurement("peak GB", whole / GB, most=0.9 * machine.memory / GB if machine.gpu else None),
        Measurement("activations over their estimate", full / (budget * bytes_per_token(model)), most=1.2),
        Measurement("activations of four budgets over those of one", fourfold / full, most=1.3),
    ]


def speed(machine: Machine) -> list[Measurement]:
    """The limit is an update on the prompts alone, which every method has to pay.

    On one menu a GPU would wait for Python. A tiny model's times say little, so only its tokens are judged.
    """
    # Separate sequences keep every activation, which is about 25 GB at this shape's full depth.
    shape = machine.small if machine.memory > 6e10 else machine.shallow
    model, (count, repeats) = whole_model(machine, shape), (4, 7) if machine.gpu else (1, 1)
    menus = [random_menu(shape, 230, seed) for seed in range(count)]
    cost = update_cost(machine, model, repeats)
    ours, tokens = cost(lambda: [menu_loss(packed_scores(model, menus, LARGEST_BUDGET), menus)])
    limit, fewest = cost(lambda: [separate_scores(model, MenuIds(menus[0].prompt, [[0]] * count)).sum()])
    separate, _ = cost(lambda: (menu_loss(separate_scores(model, menu), [menu]) for menu in menus))
    return [
        Measurement("layers", shape.layers),
        Measurement("seconds of an update", ours),
        Measurement("its tokens over the limit", tokens / fewest, most=1.3),
        Measurement("its time over the limit", ours / limit, most=2 if machine.gpu else None),
        Measurement("speed-up over 16 separate sequences", separate / ours, least=2 if machine.gpu else None),
    ]


def lengths(machine: Machine) -> list[Measurement]:
    """A study's passes have hundreds of lengths, so a kernel that prepares for each one would hold it up."""
    shape = machine.shallow
    model = whole_model(machine, shape)
    step = updater(model)

    def seconds(length: int) -> float:
        menus = [random_menu(shape, length)]
        return machine.seconds(lambda: step([packed_scores(model, menus, LARGEST_BUDGET).mean()]))

    seconds(199)
    first, again = (sum(map(seconds, range(200, 296 if machine.gpu else 216, 8))) for _ in range(2))
    return [
        Measurement("cuDNN's attention is on", int(torch.backends.cuda.cudnn_sdp_enabled()), most=0),
        Measurement("seconds of updates on new lengths", first),
        Measurement("that over the same lengths again", first / again, most=2 if machine.gpu else None),
    ]


def update_cost(machine: Machine, model: Any, repeats: int) -> Callable[[Losses], tuple[float, int]]:
    """Measures updates down some losses, after one to warm up: their median seconds, and the tokens fed."""
    step, fed = updater(model), list[int]()
    model.get_input_embeddings().register_forward_pre_hook(lambda _, given: fed.append(given[0].numel()))

    def cost(losses: Losses) -> tuple[float, int]:
        step(losses())
        fed.clear()
        times = [machine.seconds(lambda: step(losses())) for _ in range(repeats)]
        return statistics.median(times), sum(fed)

    return cost


def whole_model(machine: Machine, shape: Shape) -> Any:
    needed = fixed_bytes(with_lora(random_model(shape, torch.device("meta")))).total() + _SPARE
    if needed > machine.memory:
        raise DoesNotFit(f"this shape needs {needed / GB:.0f} GB, and the card has {machine.memory / GB:.0f}")
    return with_lora(random_model(shape, machine.device))
