"""One FGPO update on one question, against its limit, against 16 sequences, and against TRL's GRPO."""

from collections.abc import Callable
from typing import Any

import torch
from datasets import Dataset
from trl import GRPOConfig, GRPOTrainer

from fullgroup import FGPOConfig, FGPOTrainer, score_candidates
from fullgroup.gpu_check.subjects import Menu, separate_scores
from fullgroup.models.lora import fuse_lora
from fullgroup.training.objectives import fgpo_loss
from fullgroup.training.policy import menu_policy
from measuring import Cost, measure, measure_updates, show
from subject import Subject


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


def fgpo_update(subject: Subject, rows: list[dict[str, Any]], repeats: int) -> Cost:
    args = FGPOConfig(
        **shared_arguments(subject, repeats),
        per_device_train_batch_size=len(rows),
        token_budget=subject.token_budget,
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


def run(subject: Subject, repeats: int) -> None:
    row = subject.selector_row()
    prompt, candidates = menu = Menu(*subject.renderer.menu(row["prompt"], row["candidates"]))

    def loss(scores: torch.Tensor) -> torch.Tensor:
        log_q = menu_policy(scores, scores.new_tensor([len(entry) for entry in candidates]), 1.0)
        return fgpo_loss(log_q, scores.new_tensor(row["rewards"]), 0.03)

    def disagreement() -> str:
        model = subject.with_lora()
        trained = [parameter for parameter in model.parameters() if parameter.requires_grad]
        theirs = separate_scores(model, menu)
        scores = (score_candidates(fuse_lora(model), [prompt], [candidates])[0], theirs)
        ours, plain = (
            torch.cat([g.flatten() for g in torch.autograd.grad(loss(s), trained)]) for s in scores
        )
        gap = (scores[0] - scores[1]).abs().max()
        drift = (ours - plain).norm() / plain.norm()
        return f"scores differ by {gap:.0e}, gradients by {drift:.0e} of their norm"

    # These two are short, so one slow moment would move their medians more than the others'.
    often = 4 * repeats
    work, ours = f"FGPO update, {len(prompt)}-token prompt", fgpo_update(subject, [row], often)
    # The limit gets our LoRA layers, or it would be no limit. The two baselines have PEFT's own.
    limit = plain_update(
        subject,
        fuse_lora(subject.with_lora()),
        lambda model: -separate_scores(model, Menu(prompt, [candidates[0][:1]])).sum(),
        often,
    )
    show(work, ours, "the prompt alone", limit, f"{ours.seconds / limit.seconds:.2f} times the limit")
    separate = plain_update(
        subject, subject.with_lora(), lambda model: loss(separate_scores(model, menu)), repeats
    )
    show(work, ours, "16 separate sequences", separate, disagreement())
    longest = max(map(len, candidates))
    trl = trl_update(subject, row, longest, repeats)
    show(work, ours, "TRL's GRPO step, 6 rollouts", trl, f"replies of up to {longest} tokens")
