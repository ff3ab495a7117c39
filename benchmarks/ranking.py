"""`Policy.rank` under the constrained policy, against a plain batched forward pass over the prompts."""

from functools import partial
from typing import Any

import torch

from fullgroup import Policy
from fullgroup.models.scoring.lora import fuse_lora
from fullgroup.policies.policy_file import PolicyFile
from intent_tasks import intents
from measuring import Cost, peak, reset_peak, seconds, show
from subject import Subject

BATCH = 16


def compare(subject: Subject, name: str, prompts: list[Any], menu: list[str]) -> None:
    model = fuse_lora(subject.with_lora()).eval()
    policy = Policy(model, subject.tokenizer, PolicyFile(policy="constrained"), subject.token_budget)

    @torch.no_grad()
    def plain(prompts: list[Any]) -> None:
        """Sorted by length, so that there is hardly any padding, and with logits at the last token only."""
        tokens = sorted(map(subject.renderer.ids, prompts), key=len)
        for start in range(0, len(tokens), BATCH):
            batch = {"input_ids": tokens[start : start + BATCH]}
            inputs = subject.tokenizer.pad(batch, padding_side="left", return_tensors="pt").to(model.device)
            model(**inputs, logits_to_keep=1, use_cache=False)

    policy.rank(prompts[:2], menu), plain(prompts[:2])
    reset_peak()
    # Turn by turn, since a shared machine's speed drifts.
    size = max(len(prompts) // 4, BATCH)
    parts = [prompts[start : start + size] for start in range(0, len(prompts), size)]
    times = [(seconds(partial(policy.rank, part, menu)), seconds(partial(plain, part))) for part in parts]
    ours, theirs = (Cost(sum(own), peak()) for own in zip(*times, strict=True))
    note = f"{ours.seconds / theirs.seconds:.2f} times the plain pass"
    show(f"rank {len(prompts):,} {name}, a menu of {len(menu)}", ours, "a batched pass", theirs, note)


def run(subject: Subject, repeats: int) -> None:
    rows = [subject.selector_row(index) for index in range(48)]
    compare(subject, "questions of 230 tokens", [row["prompt"] for row in rows], rows[0]["candidates"])
    if subject.data:
        rows = intents(subject.data).train[::3]
        compare(subject, "short requests", [row["prompt"] for row in rows], rows[0]["candidates"][:16])
