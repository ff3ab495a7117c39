"""A sweep of 10 checkpoints on one loaded model, against loading the model for each."""

from typing import Any

import torch
from peft import PeftModel

from fullgroup import score_candidates
from fullgroup.models.hub.adapters import AdapterSwitch
from measuring import measure, show
from subject import Subject

CHECKPOINTS = 10


def run(subject: Subject, repeats: int) -> None:
    adapters = [subject.scratch / f"step-{step}" for step in range(CHECKPOINTS)]
    model = subject.with_lora()
    for adapter in adapters:
        for parameter in model.parameters():
            if parameter.requires_grad:
                torch.nn.init.normal_(parameter, std=0.005)
        model.save_pretrained(adapter)
    del model
    row = subject.selector_row()
    prompt, candidates = subject.renderer.menu(row["prompt"], row["candidates"])

    @torch.no_grad()
    def score(model: Any) -> torch.Tensor:
        return score_candidates(model, [prompt], [candidates], subject.token_budget)[0]

    def switching() -> torch.Tensor:
        switch = AdapterSwitch(subject.load())
        return torch.stack([score(switch.load(adapter)) for adapter in adapters])

    def reloading() -> torch.Tensor:
        return torch.stack(
            [score(PeftModel.from_pretrained(subject.load(), adapter)) for adapter in adapters]
        )

    (ours, scores), (theirs, expected) = (measure(work, 1, warm_up=False) for work in (switching, reloading))
    note = f"one question, weights in the page cache; scores differ by {(scores - expected).abs().max():.0e}"
    show(f"sweep of {CHECKPOINTS} checkpoints", ours, "loading the model for each", theirs, note)
