"""One update on one prompt under each policy: against its limit, separate sequences, and TRL's GRPO."""

from collections.abc import Callable, Iterator
from dataclasses import replace
from typing import Any

import torch
from datasets import Dataset
from trl import GRPOConfig, GRPOTrainer

from fullgroup import FGPOConfig, FGPOTrainer, score_candidates
from fullgroup.gpu_check.subjects import Menu, menu_loss, separate_scores
from fullgroup.models.lora import fuse_lora
from intent_tasks import intents
from measuring import Cost, measure, measure_updates, show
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


def fgpo_update(subject: Subject, rows: list[dict[str, Any]], repeats: int, policy: str = "mean") -> Cost:
    args = FGPOConfig(
        **shared_arguments(subject, repeats),
        per_device_train_batch_size=len(rows),
        token_budget=subject.token_budget,
        policy=policy,
    )
    return measure_updates(FGPOTrainer(subject.with_lora(), args, rows, processing_class=subject.tokenizer))


def plain_update(subject: Subject, model: Any, loss: Callable[[Any], torch.Tensor], repeats: int) -> Cost:
    trained = [parameter for parameter in model.parameters() if parameter.requires_grad]
    optimizer = torch.optim.AdamW(trained, lr=1e-5, fused=True)

    def update() -> None:
        with torch.autocast(subject.device, torch.bfloat16, enabled=subject.dtype == torch.bfloat16):
            value = loss(model)
        value.backward()
        torch.nn.utils.clip_grad_norm_(trained, 1.0)
        optimizer.step()
        optimizer.zero_grad()

    return measure(update, repeats)[0]


def trl_update(subject: Subject, row: dict[str, Any], reply_tokens: int, repeats: int) -> Cost:
    """With no reference model, no recomputation, and replies no longer than the menu's."""
    args = GRPOConfig(
        **shared_arguments(subject, repeats),
        num_generations=6,
        per_device_train_batch_size=6,
        max_completion_length=reply_tokens,
        dataloader_pin_memory=False,
    )
    trainer = GRPOTrainer(
        subject.with_lora(),
        # The untrained model's replies do not parse; any reward that varies gives the step its full work.
        reward_funcs=lambda completion_ids, **_: [float(sum(ids) % 7) for ids in completion_ids],
        args=args,
        train_dataset=Dataset.from_list([{"prompt": row["prompt"]}]),
        processing_class=subject.tokenizer,
    )
    return measure_updates(trainer)


def disagreement(subject: Subject, menu: Menu) -> str:
    model = subject.with_lora()
    trained = [parameter for parameter in model.parameters() if parameter.requires_grad]
    theirs = separate_scores(model, menu)
    scores = (score_candidates(fuse_lora(model), [menu.prompt], [menu.candidates])[0], theirs)
    ours, plain = (
        torch.cat([g.flatten() for g in torch.autograd.grad(menu_loss(s, [menu]), trained)]) for s in scores
    )
    gap, drift = (scores[0] - scores[1]).abs().max(), (ours - plain).norm() / plain.norm()
    return f"scores differ by {gap:.0e}, gradients by {drift:.0e} of their norm"


def menus(subject: Subject) -> Iterator[tuple[str, dict[str, Any]]]:
    yield "16 subsets", subject.selector_row()
    yield "256 subsets", subject.selector_row(tools=8)
    if subject.data:
        yield "150 intents", intents(subject.data).train[0]


def compare(subject: Subject, name: str, row: dict[str, Any], repeats: int) -> None:
    prompt, candidates = subject.renderer.menu(row["prompt"], row["candidates"])
    work, few = (
        f"{name}, {len(prompt)}-token prompt",
        Menu(prompt, candidates[:: len(candidates) // SEPARATE]),
    )

    # These two are short, so one slow moment would move their medians more than the others'.
    often = 4 * repeats
    constrained = fgpo_update(subject, [row], often, "constrained")
    # The limit gets our LoRA layers, or it would be no limit. The two baselines have PEFT's own.
    limit = plain_update(
        subject,
        fuse_lora(subject.with_lora()),
        lambda model: -separate_scores(model, Menu(prompt, [candidates[0][:1]])).sum(),
        often,
    )
    mean = fgpo_update(subject, [row], often if len(candidates) == SEPARATE else repeats)
    separate = plain_update(
        subject, subject.with_lora(), lambda model: menu_loss(separate_scores(model, few), [few]), repeats
    )
    separate = replace(separate, seconds=separate.seconds * len(candidates) / len(few.candidates))
    checked = disagreement(subject, few) if few.candidates == candidates else f"scaled from {len(few[1])}"
    trl = trl_update(subject, row, longest := max(map(len, candidates)), repeats)
    show(f"{work}, constrained", constrained, "mean", mean)
    for policy, ours in (("constrained", constrained), ("mean", mean)):
        over = f"{ours.seconds / limit.seconds:.2f} times the limit"
        show(f"{work}, {policy}", ours, "the prompt alone", limit, over)
        show(f"{work}, {policy}", ours, "separate sequences", separate, checked)
        show(
            f"{work}, {policy}",
            ours,
            "TRL's GRPO step, 6 rollouts",
            trl,
            f"replies of up to {longest} tokens",
        )


def run(subject: Subject, repeats: int) -> None:
    for name, row in menus(subject):
        compare(subject, name, row, repeats)
