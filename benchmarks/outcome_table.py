"""The outcome table of a `text` reasoner, against batched plain transformers."""

from typing import Any

import torch

from fullgroup import score_candidates
from fullgroup.models.prompts.rendering import TokenMenu
from fullgroup.selection.reasoner_prompts import LEAD_IN, reasoner_prompt
from fullgroup.subsets import SubsetMenu, members
from measuring import measure, show
from subject import Subject

QUESTIONS, BATCH = 6, 16


def table_menus(subject: Subject, questions: int) -> list[TokenMenu]:
    """The reasoner sees the bases, as in the paper, so that no two questions have a prompt in common."""
    return [
        subject.renderer.menu(
            reasoner_prompt(question, dict(members(subset, list(evidence.items()))), "text", None),
            [f" {option}" for option in question.options],
            lead_in=LEAD_IN,
            end=False,
        )
        for question, evidence in subject.cases[:questions]
        for subset in SubsetMenu(len(evidence)).subsets
    ]


@torch.no_grad()
def packed(model: Any, menus: list[TokenMenu], token_budget: int | None) -> torch.Tensor:
    prompts, candidates = zip(*menus, strict=True)
    return torch.cat(score_candidates(model, prompts, candidates, token_budget))


@torch.no_grad()
def plain(model: Any, menus: list[TokenMenu]) -> torch.Tensor:
    """Prompts of like length in one batch, each computed once, and then their options on its cache."""
    order = sorted(range(len(menus)), key=lambda index: len(menus[index][0]))
    scores = {}
    for start in range(0, len(order), BATCH):
        batch = order[start : start + BATCH]
        prompts = _padded([menus[index][0] for index in batch], "left", model.device)
        mask = (prompts >= 0).long()
        positions = (mask.cumsum(1) - 1).clamp(min=0)
        first = model(prompts.clamp(min=0), attention_mask=mask, position_ids=positions, logits_to_keep=1)
        counts = [len(menus[index][1]) for index in batch]
        owner = torch.repeat_interleave(torch.tensor(counts)).to(model.device)
        options = _padded([option for index in batch for option in menus[index][1]], "right", model.device)
        logits = first.logits[owner]
        if options.shape[1] > 1:
            first.past_key_values.reorder_cache(owner)
            fed = options[:, :-1].clamp(min=0)
            rest = model(
                fed,
                attention_mask=torch.cat([mask[owner], torch.ones_like(fed)], 1),
                position_ids=positions[owner, -1:] + 1 + torch.arange(fed.shape[1], device=model.device),
                past_key_values=first.past_key_values,
            )
            logits = torch.cat([logits, rest.logits], 1)
        by_token = logits.float().log_softmax(-1).gather(2, options.clamp(min=0)[..., None])[..., 0]
        scores.update(zip(batch, (by_token * (options >= 0)).sum(1).split(counts), strict=True))
    return torch.cat([scores[index] for index in range(len(menus))])


def _padded(rows: list[list[int]], side: str, device: Any) -> torch.Tensor:
    tensors = [torch.tensor(row, device=device) for row in rows]
    return torch.nn.utils.rnn.pad_sequence(tensors, batch_first=True, padding_value=-1, padding_side=side)


def run(subject: Subject, repeats: int) -> None:
    model, menus = subject.load(), table_menus(subject, QUESTIONS)
    ours, scores = measure(lambda: packed(model, menus, subject.token_budget), repeats)
    theirs, expected = measure(lambda: plain(model, menus), 1, warm_up=subject.device == "cuda")
    note = f"scores differ by {(scores - expected).abs().max():.0e}"
    show(f"outcome table, {QUESTIONS} questions", ours, "batched transformers", theirs, note)
