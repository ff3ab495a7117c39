"""Scores in bfloat16: how far they depend on the batch, and what survives of 16 LoRA updates at 1e-5."""

import argparse
import tempfile
from contextlib import nullcontext
from pathlib import Path
from typing import Any
from unittest.mock import patch

import torch
from peft import get_peft_model_state_dict, set_peft_model_state_dict

from fullgroup.gpu_check.subjects import MenuIds, menu_loss, packed_scores, updater
from subject import Subject

LAYERS = {"PEFT's": patch("fullgroup.models.scoring.candidates.keep_small_updates"), "ours": nullcontext()}


@torch.no_grad()
def batches(subject: Subject, menus: list[MenuIds]) -> None:
    for dtype in (torch.float32, torch.bfloat16):
        subject.dtype = dtype
        model = subject.load()
        alone = torch.cat([packed_scores(model, [menu], None) for menu in menus])
        gaps = (packed_scores(model, menus, None) - alone).abs()
        print(f"{dtype}: scored together, off by {gaps.mean():.1e}, and at most {gaps.max():.1e}")


def updates(subject: Subject, menus: list[MenuIds]) -> None:
    def load(dtype: torch.dtype) -> Any:
        subject.dtype = dtype
        return subject.with_lora()

    def change(model: Any, adapter: dict[str, torch.Tensor] | None = None) -> torch.Tensor:
        score = torch.no_grad()(lambda: packed_scores(model, menus, None))
        before, step = score(), updater(model)
        if adapter:
            set_peft_model_state_dict(model, adapter)
        else:
            for menu in menus * 4:
                step([menu_loss(packed_scores(model, [menu], None), [menu])])
        return score() - before

    exact = change(model := load(torch.float32))
    adapter = get_peft_model_state_dict(model)
    print(f"In float32 a score moves by {exact.abs().mean():.3f} on average.\n")
    print("| Trained in | LoRA layers | Share kept | Error over the change |\n|---|---|--:|--:|")
    for trained_in, given in (("bfloat16", None), ("float32", adapter)):
        for layers, using in LAYERS.items():
            with using:
                found = change(load(torch.bfloat16), given)
            kept, error = found @ exact / (exact @ exact), (found - exact).norm() / exact.norm()
            print(f"| {trained_in} | {layers} | {kept:.2f} | {error:.2f} |", flush=True)


PARTS = {"batches": batches, "updates": updates}

if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--model", default="HuggingFaceTB/SmolLM2-135M-Instruct")
    parser.add_argument("--only", nargs="+", choices=PARTS, default=list(PARTS))
    args = parser.parse_args()
    with tempfile.TemporaryDirectory() as scratch:
        subject = Subject(args.model, Path(scratch), None)
        rows = [subject.selector_row(index) for index in range(4)]
        menus = [MenuIds(*subject.renderer.menu(row["prompt"], row["candidates"])) for row in rows]
        for name in args.only:
            PARTS[name](subject, menus)
