"""Both policies on this device: the constrained one's values, and each one's speed on three kinds of menu."""

import random
from collections.abc import Sequence
from itertools import chain
from typing import Any

import torch
from torch import Tensor

from fullgroup.gpu_check.agreement import adapted, distance
from fullgroup.gpu_check.cost import update_cost, whole_model
from fullgroup.gpu_check.machine import Machine, Shape
from fullgroup.gpu_check.report import Measurement
from fullgroup.gpu_check.subjects import (
    MenuIds,
    menu_loss,
    packed_scores,
    random_menu,
    separate_scores,
    set_precision,
    trained,
)
from fullgroup.models.scoring.budget import LARGEST_BUDGET
from fullgroup.models.scoring.forks import ForkQuery, score_forks
from fullgroup.models.scoring.menu_tree import MenuTree
from fullgroup.training.objectives import fgpo_loss

_SEPARATE = 16
"""Sequences that are timed. A larger menu's time is scaled from theirs."""


def constrained(machine: Machine) -> list[Measurement]:
    """Fork logits in bfloat16, against masked decoding from plain float32 passes."""
    model, menu = adapted(machine), random_menu(machine.shallow, 96)

    def gradient(log_q: Tensor) -> Tensor:
        return torch.cat([part.flatten() for part in torch.autograd.grad(_loss(log_q), trained(model))])

    set_precision(model, torch.float32)
    exact = torch.stack([_masked(model, menu, entry) for entry in menu.candidates])
    exact_gradient = gradient(exact)
    set_precision(model, torch.bfloat16)
    (logits,) = score_forks(model, [ForkQuery(menu.prompt, MenuTree.of(menu.candidates))], 1024)
    found = logits.log_policy(1.0)
    return [
        Measurement("largest error of a log-probability", (found - exact).abs().max().item(), most=0.3),
        Measurement(
            "error of the gradient over its norm", distance(gradient(found), exact_gradient), most=0.1
        ),
    ]


def _masked(model: Any, menu: MenuIds, entry: Sequence[int]) -> Tensor:
    tokens = torch.tensor([[*menu.prompt, *entry[:-1]]], device=model.device)
    logits = model(input_ids=tokens, logits_to_keep=len(entry), use_cache=False).logits[0]
    steps = []
    for depth, token in enumerate(entry):
        allowed = list({other[depth] for other in menu.candidates if other[:depth] == entry[:depth]})
        steps.append(logits[depth, token] - logits[depth, allowed].logsumexp(0))
    return torch.stack(steps).sum()


def _loss(log_q: Tensor) -> Tensor:
    return fgpo_loss(log_q, torch.arange(len(log_q), device=log_q.device) % 2, 0.03)


def menus(machine: Machine) -> list[Measurement]:
    """Updates on a few layers, in which the output layer weighs more than in a whole model."""
    shape = machine.shallow
    model, (count, repeats) = whole_model(machine, shape), (4, 5) if machine.gpu else (1, 1)
    cost = update_cost(machine, model, repeats)

    def figures(name: str, length: int, replies: list[list[int]], most: float) -> list[Measurement]:
        batch = [MenuIds(random_menu(shape, length, seed).prompt, replies) for seed in range(count)]
        few = [MenuIds(menu.prompt, replies[:_SEPARATE]) for menu in batch]
        limit, fewest = cost(lambda: [separate_scores(model, MenuIds(batch[0].prompt, [[0]] * count)).sum()])
        forks, tokens = cost(lambda: [_constrained_loss(model, batch)])
        mean, _ = cost(lambda: [menu_loss(packed_scores(model, batch, LARGEST_BUDGET), batch)])
        separate, _ = cost(lambda: (menu_loss(separate_scores(model, menu), [menu]) for menu in few))
        return [
            Measurement(f"{name}, constrained: tokens over the limit", tokens / fewest, most=most),
            Measurement(f"{name}, constrained: time over the limit", forks / limit),
            Measurement(f"{name}, mean: time over the limit", mean / limit),
            Measurement(
                f"{name}, separate: time over the limit", separate / limit * len(replies) / _SEPARATE
            ),
        ]

    return [
        *figures("16 subsets", 230, _subsets(4), 1.2),
        *figures("256 subsets", 230, _subsets(8), 2),
        *figures("150 intents", 40, _intents(shape), 2.5),
    ]


def _constrained_loss(model: Any, batch: Sequence[MenuIds]) -> Tensor:
    """With one entry followed to its end, as training does to stay on the menu."""
    tree = MenuTree.of(batch[0].candidates)
    read = score_forks(model, [ForkQuery(menu.prompt, tree, tree.paths[1]) for menu in batch], LARGEST_BUDGET)
    return torch.stack([_loss(logits.log_policy(1.0)) - logits.scores()[1] for logits in read]).mean()


def _subsets(tools: int) -> list[list[int]]:
    """`<answer>0,3</answer>`, with a token for each number and comma, and three for a tag."""
    chosen = ([tool for tool in range(tools) if subset >> tool & 1] for subset in range(2**tools))
    return [[20, 21, 22, *list(chain(*((19, tool) for tool in own)))[1:], 23, 21, 22, 24] for own in chosen]


def _intents(shape: Shape) -> list[list[int]]:
    """Names of two words, of which the first is sometimes shared."""
    rng, words = random.Random(0), range(25, shape.vocabulary)
    firsts = rng.sample(words, 400)
    return [[rng.choice(firsts), 19, second, 24] for second in rng.sample(words, 150)]
