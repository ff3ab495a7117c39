"""Runs each fast path beside the best plain use of its library, and prints ratios and peak memory."""

import argparse
import tempfile
from pathlib import Path

import torch
from transformers.utils import logging

import episodes
import outcome_table
import ranking
import scaling
import sweep
import update
from measuring import Cost, peak, reset_peak, show
from subject import SHAPES, Subject


def play(subject: Subject, repeats: int) -> None:
    model = subject.load()
    reset_peak()
    found = episodes.measure(model, subject.tokenizer, token_budget=subject.token_budget)
    note = (
        f"extrapolated from {found['extrapolated_from_episodes']} episodes; one peak for both; "
        f"scores differ by {found['largest_score_difference']:.0e}"
    )
    ours, theirs = (Cost(found[key], peak()) for key in ("table_seconds", "plain_seconds_extrapolated"))
    show("500 episodes, 5 philosophers", ours, "one batched call a turn", theirs, note)


PARTS = {
    "rank": ranking.run,
    "outcomes": outcome_table.run,
    "episodes": play,
    "sweep": sweep.run,
    "update": update.run,
    "scaling": scaling.run,
}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument(
        "--model",
        default="HuggingFaceTB/SmolLM2-135M-Instruct",
        help=f"a hub id, a folder, or {' or '.join(SHAPES)}, which need no network",
    )
    parser.add_argument("--only", nargs="+", choices=PARTS, default=list(PARTS))
    parser.add_argument("--repeats", type=int, default=3, help="timed runs, after one to warm up")
    parser.add_argument("--token-budget", type=int, help="sized by device if left out")
    parser.add_argument("--data", type=Path, help="a folder with clinc150/, for the menus of intents")
    args = parser.parse_args()
    logging.set_verbosity_error()
    logging.disable_progress_bar()
    with tempfile.TemporaryDirectory() as scratch:
        subject = Subject(args.model, Path(scratch), args.token_budget, args.data)
        where = (
            torch.cuda.get_device_name()
            if subject.device == "cuda"
            else f"{torch.get_num_threads()} CPU threads"
        )
        print(f"{args.model}, {subject.dtype}, {where}, {len(subject.cases)} questions to draw on\n")
        print("| Work | Against | Ours, s | Theirs, s | Ratio | Ours, GB | Theirs, GB | Note |")
        print("|---|---|--:|--:|--:|--:|--:|---|")
        for name, part in PARTS.items():
            if name in args.only:
                part(subject, args.repeats)


if __name__ == "__main__":
    main()
