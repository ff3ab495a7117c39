"""Rank a menu for each prompt in a file, with a trained policy.

The file is a table with a column `prompt`, and perhaps `id` and `candidates`; or a .txt file with one prompt
a line. The result is CSV, or JSON Lines with --json or an output that is named .jsonl.
"""

import argparse
import csv
import json
import sys
from collections.abc import Iterable
from io import TextIOWrapper
from pathlib import Path
from typing import TYPE_CHECKING, Any, TextIO

from fullgroup.cli.files import add_reading, reading_of
from fullgroup.errors import UserError

if TYPE_CHECKING:
    from fullgroup.policies.ranking import Decision

Results = Iterable[tuple[dict[str, Any], "Decision"]]


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("adapter", help="a folder or a hub id")
    parser.add_argument("prompts", type=Path, metavar="FILE")
    parser.add_argument("-o", "--output", type=Path, metavar="FILE", help="default: standard output")
    parser.add_argument(
        "--candidates", nargs="+", metavar="TEXT", help="default: the file's, or the adapter's"
    )
    parser.add_argument("--column", help="the prompts' column, if it is not `prompt` or that of training")
    parser.add_argument(
        "--top", type=int, metavar="N", help="candidates to list; default: 1 in CSV, all in JSON"
    )
    parser.add_argument("--json", action="store_true", help="one JSON object a line")
    parser.add_argument("--base", help="the base model, if it is not where the adapter says")
    parser.add_argument(
        "--abstain",
        action="store_true",
        help="choose nothing for a prompt that is unlike the training prompts",
    )
    add_reading(parser)


def run(args: argparse.Namespace) -> int:
    from fullgroup.policies.policy_file import PolicyFile
    from fullgroup.policies.ranker import saved_policy
    from fullgroup.policies.ranking import Policy
    from fullgroup.progress import progress_bar
    from fullgroup.store.atomic import atomic
    from fullgroup.tasks.requests import read_requests

    if args.top is not None and args.top < 1:
        raise UserError(f"--top must be at least 1, got {args.top}")
    if args.output and (args.output.is_dir() or args.output.resolve() == args.prompts.resolve()):
        raise UserError(f"--output {args.output} is a folder, or the file of prompts; name a new file")
    saved = saved_policy(args.adapter, {}) or PolicyFile()
    is_continued = not (saved.prompt_format.chat or saved.prompt_format.trim)
    trained = (saved.task or {}).get("columns", {}).get("prompt")
    rows = read_requests(args.prompts, args.column, reading_of(args), is_continued, trained)
    policy = Policy.from_pretrained(args.adapter, args.base)
    if args.candidates:
        rows = [row | {"candidates": args.candidates} for row in rows]

    def results() -> Results:
        with progress_bar("ranking", len(rows), "prompt") as bar:
            for result in zip(rows, policy.decide(rows, args.abstain), strict=True):
                bar.update()
                yield result

    as_json = args.json or (args.output and args.output.suffix.lower() in (".jsonl", ".ndjson", ".json"))
    write = _write_json if as_json else _write_csv
    if args.output is None:
        if isinstance(sys.stdout, TextIOWrapper):
            sys.stdout.reconfigure(encoding="utf-8")
        write(sys.stdout, results(), args.top)
    else:
        with atomic(args.output) as temporary, temporary.open("w", encoding="utf-8", newline="") as file:
            write(file, results(), args.top)
    return 0


def _write_json(file: TextIO, results: Results, top: int | None) -> None:
    for row, (ranking, abstains) in results:
        best = dict(zip(("choice", "probability"), (None, None) if abstains else ranking[0], strict=True))
        listed = {"ranking": [entry._asdict() for entry in ranking[:top]]}
        print(json.dumps({"id": row["question_id"], "prompt": row["prompt"]} | best | listed), file=file)


def _write_csv(file: TextIO, results: Results, top: int | None) -> None:
    from fullgroup.analysis.formats import spreadsheet_text

    def cell(value: Any) -> str:
        return spreadsheet_text(value if isinstance(value, str) else json.dumps(value, ensure_ascii=False))

    places, writer = ["", *(f"_{place}" for place in range(2, (top or 1) + 1))], csv.writer(file)
    for number, (row, (ranking, abstains)) in enumerate(results):
        if not number:
            writer.writerow(
                ["id", "prompt", *(name + p for p in places for name in ("choice", "probability"))]
            )
        shown = [] if abstains else ranking[: len(places)]
        cells = [part for text, q in shown for part in (cell(text), f"{q:.6g}")]
        cells += [""] * (2 * len(places) - len(cells))
        writer.writerow([cell(row["question_id"]), cell(row["prompt"]), *cells])
