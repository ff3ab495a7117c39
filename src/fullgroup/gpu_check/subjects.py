"""Random models with LoRA, random menus, and the plain passes that the scorer is compared with."""

import random
from collections.abc import Callable, Iterable, Sequence
from typing import Any, NamedTuple

import torch
from torch import Tensor, nn
from transformers import AutoConfig, AutoModelForCausalLM

from fullgroup.config.policies import load_policy
from fullgroup.gpu_check.machine import Shape
from fullgroup.models.scoring.candidates import score_candidates
from fullgroup.models.scoring.precision import half_precision, linear_plus
from fullgroup.models.scoring.tree import Tokens
from fullgroup.training.objectives import fgpo_loss

RANK, ALPHA, LEARNING_RATE = 16, 32, 1e-5
"""The paper's."""


class MenuIds(NamedTuple):
    prompt: Tokens
    candidates: Sequence[Tokens]


class Lora(nn.Module):
    """The arithmetic of `fuse_lora`'s layers, without PEFT. The `peft` check compares the two."""

    def __init__(self, base: nn.Linear) -> None:
        super().__init__()
        self.base = base
        self.down = nn.Linear(base.in_features, RANK, bias=False, device=base.weight.device)
        self.up = nn.Linear(RANK, base.out_features, bias=False, device=base.weight.device)
        nn.init.zeros_(self.up.weight)

    def update(self, x: Tensor) -> Tensor:
        return self.up(self.down(x) * (ALPHA / RANK))

    def forward(self, x: Tensor) -> Tensor:
        if half_precision(x, self.base):
            return linear_plus(x, self.base, self.update)
        return self.base(x) + self.update(x)


def random_model(shape: Shape, device: torch.device) -> Any:
    """Frozen, in bfloat16, and built on the device."""
    config = AutoConfig.for_model(
        shape.family,
        vocab_size=shape.vocabulary,
        hidden_size=shape.hidden,
        intermediate_size=shape.wide,
        num_hidden_layers=shape.layers,
        num_attention_heads=shape.heads,
        num_key_value_heads=shape.key_heads,
        head_dim=shape.hidden // shape.heads,
        max_position_embeddings=2**15,
        # A layer keeps the size of its input at any width, so the tiny shapes round as the real ones do.
        initializer_range=shape.hidden**-0.5,
    )
    torch.manual_seed(0)
    with device:
        return AutoModelForCausalLM.from_config(config, dtype=torch.bfloat16).eval().requires_grad_(False)


def with_lora(model: Any) -> Any:
    for name, module in list(model.model.named_modules()):
        if isinstance(module, nn.Linear):
            model.model.set_submodule(name, Lora(module))
    return model


def set_precision(model: Any, dtype: torch.dtype) -> None:
    """Of the frozen weights. They are bfloat16 numbers, so either way loses nothing."""
    for parameter in model.parameters():
        if not parameter.requires_grad:
            parameter.data = parameter.data.to(dtype)


def trained(model: Any) -> list[Tensor]:
    return [parameter for parameter in model.parameters() if parameter.requires_grad]


def random_menu(shape: Shape, prompt: int, seed: int = 0, candidates: int = 16) -> MenuIds:
    """Like a selector's: replies share an opening and then branch, for about four new tokens each."""
    rng = random.Random(seed)
    draw = lambda count: rng.choices(range(shape.vocabulary), k=count)  # noqa: E731
    opening, closing, branches = draw(3), draw(3), draw(4)
    replies = [[*opening, branches[index % 4], *draw(index % 2 + 1), *closing] for index in range(candidates)]
    return MenuIds(draw(prompt), replies)


def packed_scores(model: Any, menus: Sequence[MenuIds], budget: int | None) -> Tensor:
    prompts, candidates = zip(*menus, strict=True)
    return torch.cat(score_candidates(model, prompts, candidates, budget))


def separate_scores(model: Any, menu: MenuIds) -> Tensor:
    """Every candidate after its own copy of the prompt, in one batch, with logits at the replies only."""
    rows = [torch.tensor(candidate, device=model.device) for candidate in menu.candidates]
    replies = nn.utils.rnn.pad_sequence(rows, batch_first=True, padding_value=-1)
    prompts = torch.tensor([menu.prompt] * len(rows), device=model.device)
    fed = torch.cat([prompts, replies[:, :-1].clamp(min=0)], dim=1)
    logits = model(input_ids=fed, logits_to_keep=replies.shape[1], use_cache=False).logits.float()
    return (logits.log_softmax(-1).gather(2, replies.clamp(min=0)[..., None])[..., 0] * (replies >= 0)).sum(1)


def menu_loss(scores: Tensor, menus: Sequence[MenuIds]) -> Tensor:
    """FGPO's, for menus of one size in which every other candidate is right."""
    policy, rows = load_policy("mean"), zip(scores.view(len(menus), -1), menus, strict=True)
    log_q = torch.stack([policy.log_q(row, menu.candidates, 1.0) for row, menu in rows])
    rewards = torch.arange(log_q.shape[1], device=scores.device) % 2
    return fgpo_loss(log_q, rewards, 0.03).mean()


def updater(model: Any) -> Callable[[Iterable[Tensor]], None]:
    """Takes one step of Adam down the sum of some losses, whose graphs need not exist together."""
    optimizer = torch.optim.AdamW(trained(model), lr=LEARNING_RATE, weight_decay=0, fused=True)

    def step(losses: Iterable[Tensor]) -> None:
        for loss in losses:
            loss.backward()
        optimizer.step()
        optimizer.zero_grad()

    return step
