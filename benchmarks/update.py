"""An update under each policy, on separate sequences, and by TRL's GRPO, as multiples of the limit.

The limit is an update on the prompts alone. It is timed after each of the others' updates, since a shared
machine's speed drifts by more than the differences of interest.
"""

from collections.abc import Callable, Iterator
from statistics import median
from typing import Any

import torch
from datasets import Dataset
from trl import GRPOConfig, GRPOTrainer

from fullgroup import FGPOConfig, FGPOTrainer, score_candidates
from fullgroup.gpu_check.subjects import MenuIds, menu_loss, separate_scores
from fullgroup.models.scoring.lora import fuse_lora
from intent_tasks import intents
from measuring import measure_updates, seconds
from subject import Subject

SEPARATE = 16
"""Sequences that are timed. A larger menu's time is scaled from theirs."""


def shared_arguments(subject: Subject, repeats: int) -> dict[str, Any]:
    return {
        "output_dir": str(subject.scratch / "trainer"),
        "max_steps": repeats + 1,
        "use_cpu": subject.device == "cpu",
        "bf16": subject.dtype == torch.bfloat16,
        "gradient_checkpointing": False,
        "save_strategy": "no",
        "disable_tqdm": True,
    }


def fgpo_trainer(subject: Subject, rows: list[dict[str, Any]], repeats: int, policy: str = "mean") -> Any:
    args = FGPOConfig(
        **shared_arguments(subject, repeats),
        per_device_train_batch_size=len(rows),
        token_budget=subject.token_budget,
        policy=policy,
    )
    return FGPOTrainer(subject.with_lora(), args, rows, processing_class=subject.tokenizer)


def plain_update(subject: Subject, model: Any, loss: Callable[[Any], torch.Tensor]) -> Callable[[], None]:
    trained = [parameter for parameter in model.parameters() if parameter.requires_grad]
    optimizer = torch.optim.AdamW(trained, lr=1e-5, fused=True)

    def update() -> None:
        with torch.autocast(subject.device, torch.bfloat16, enabled=subject.dtype == torch.bfloat16):
            value = loss(model)
        value.backward()
        torch.nn.utils.clip_grad_norm_(trained, 1.0)
        optimizer.step()
        optimizer.zero_grad()

    return update


def trl_trainer(subject: Subject, rows: list[dict[str, Any]], reply_tokens: int, repeats: int) -> Any:
    """With no reference model, no recomputation, and replies no longer than the menu's."""
    args = GRPOConfig(
        **shared_arguments(subject, repeats),
        num_generations=6,
        per_device_train_batch_size=6 * len(rows),
        max_completion_length=reply_tokens,
        dataloader_pin_memory=False,
    )
    return GRPOTrainer(
        subject.with_lora(),
        # The untrained model's replies do not parse; any reward that varies gives the step its full work.
        reward_funcs=lambda completion_ids, **_: [float(sum(ids) % 7) for ids in completion_ids],
        args=args,
        train_dataset=Dataset.from_list([{"prompt": row["prompt"]} for row in rows]),
        processing_class=subject.tokenizer,
    )


def disagreement(subject: Subject, menu: MenuIds) -> str:
    model = subject.with_lora()
    trained = [parameter for parameter in model.parameters() if parameter.requires_grad]
    theirs = separate_scores(model, menu)
    scores = (score_candidates(fuse_lora(model), [menu.prompt], [menu.candidates])[0], theirs)
    ours, plain = (
        torch.cat([g.flatten() for g in torch.autograd.grad(menu_loss(s, [menu]), trained)]) for s in scores
    )
    gap, drift = (scores[0] - scores[1]).abs().max(), (ours - plain).norm() / plain.norm()
    return f"scores differ by {gap:.0e}, gradients by {drift:.0e} of their norm"


def batches(subject: Subject) -> Iterator[tuple[str, list[dict[str, Any]]]]:
    yield "16 subsets", [subject.selector_row()]
    yield "256 subsets", [subject.selector_row(tools=8)]
    if subject.data:
        rows = intents(subject.data).train
        yield "150 intents", rows[:1]
        yield "150 intents", rows[:: len(rows) // 4]


def compare(subject: Subject, name: str, rows: list[dict[str, Any]], repeats: int) -> None:
    menus = [MenuIds(*subject.renderer.menu(row["prompt"], row["candidates"])) for row in rows]
    prompts, candidates = [menu.prompt for menu in menus], menus[0].candidates
    few = MenuIds(prompts[0], candidates[:: len(candidates) // SEPARATE])
    # The limit gets our LoRA layers and shares the prompts' start, or it would be no limit.
    limit = plain_update(
        subject,
        fuse_lora(subject.with_lora()),
        lambda model: (
            -separate_scores(model, MenuIds(prompts[0], [candidates[0][:1]])).sum()
            if len(rows) == 1
            else -torch.cat(score_candidates(model, prompts, [[candidates[0][:1]]] * len(rows))).sum()
        ),
    )
    limits = []

    def over_limit(taken: float) -> float:
        limits.append(seconds(limit))
        return taken / limits[-1]

    def multiple(trainer: Any) -> float:
        ratios = []
        measure_updates(trainer, lambda taken: ratios.append(over_limit(taken)))
        return median(ratios[1:])

    # Short updates are repeated more, since one slow moment would move their median more.
    often = 5 * repeats
    found = [
        multiple(fgpo_trainer(subject, rows, often, "constrained")),
        multiple(fgpo_trainer(subject, rows, often if len(candidates) == SEPARATE else repeats)),
    ]
    if len(rows) == 1:
        separate = plain_update(
            subject, subject.with_lora(), lambda m: menu_loss(separate_scores(m, few), [few])
        )
        ratios = [over_limit(seconds(separate)) for _ in range(repeats + 1)]
        found.append(median(ratios[1:]) * len(candidates) / len(few.candidates))
        found.append(multiple(trl_trainer(subject, rows, max(map(len, candidates)), repeats)))
    cells = [name, f"{len(rows)} of {max(map(len, prompts))} tokens", f"{median(limits):.2f}"]
    print("|", " | ".join([*cells, *(f"{ratio:.2f}" for ratio in found)]), "|", flush=True)


def run(subject: Subject, repeats: int) -> None:
    print(
        "\n| Menu | Prompts | Limit, s | constrained | mean | Separate | TRL |\n|---|---|--:|--:|--:|--:|--:|"
    )
    for name, rows in batches(subject):
        compare(subject, name, rows, repeats)
    row = subject.selector_row()
    print(f"\nAgainst separate sequences, {disagreement(subject, MenuIds(*subject.renderer.row_menu(row)))}.")
