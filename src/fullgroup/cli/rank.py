"""Rank a menu for each prompt in a file, with a trained adapter.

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
from typing import Any, TextIO

from fullgroup.errors import UserError

_READING = ("encoding", "delimiter", "quoting", "sheet")


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("adapter", help="a folder or a hub id")
    parser.add_argument("prompts", type=Path, metavar="FILE")
    parser.add_argument("-o", "--output", type=Path, metavar="FILE", help="default: standard output")
    parser.add_argument(
        "--candidates", nargs="+", metavar="TEXT", help="default: the file's, or the adapter's"
    )
    parser.add_argument("--column", help="the prompts' column, if it is not `prompt`")
    parser.add_argument(
        "--top", type=int, metavar="N", help="candidates to list; default: 1 in CSV, all in JSON"
    )
    parser.add_argument("--json", action="store_true", help="one JSON object a line")
    parser.add_argument("--base", help="the base model, if it is not where the adapter says")
    for key in _READING:
        parser.add_argument(f"--{key}", help="the file's, where its content leaves a doubt")


def run(args: argparse.Namespace) -> int:
    from pydantic import ValidationError

    from fullgroup.config.reading import Reading
    from fullgroup.progress import progress_bar
    from fullgroup.store.atomic import atomic
    from fullgroup.tasks.requests import read_requests

    if args.top is not None and args.top < 1:
        raise UserError(f"--top must be at least 1, got {args.top}")
    if args.output and (args.output.is_dir() or args.output.resolve() == args.prompts.resolve()):
        raise UserError(f"--output {args.output} is a folder, or the file of prompts; name a new file")
    try:
        reading = Reading(**{key: getattr(args, key) for key in _READING})
    except ValidationError as error:
        raise UserError(f"--{error.errors()[0]['loc'][0]}: {error.errors()[0]['msg']}") from None
    rows = read_requests(args.prompts, args.column, reading, exact=False)  # before a model is loaded

    from fullgroup.policies.ranking import Policy

    policy = Policy.from_pretrained(args.adapter, args.base)
    if not (
        policy.saved.prompt_format.chat or policy.saved.prompt_format.trim
    ):  # a candidate continues the text
        rows = read_requests(args.prompts, args.column, reading, exact=True)
    if args.candidates:
        rows = [row | {"candidates": args.candidates} for row in rows]

    def results() -> Iterable[tuple[dict[str, Any], list[Any]]]:
        with progress_bar("ranking", len(rows), "prompt") as bar:
            for result in zip(rows, policy.rank_rows(rows), strict=True):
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


def _write_json(file: TextIO, results: Iterable[tuple[dict[str, Any], list[Any]]], top: int | None) -> None:
    for row, ranking in results:
        best = {"choice": ranking[0].candidate, "probability": ranking[0].probability}
        listed = {"ranking": [entry._asdict() for entry in ranking[:top]]}
        print(json.dumps({"id": row["question_id"], "prompt": row["prompt"]} | best | listed), file=file)


def _write_csv(file: TextIO, results: Iterable[tuple[dict[str, Any], list[Any]]], top: int | None) -> None:
    from fullgroup.analysis.formats import spreadsheet_text

    def cell(value: Any) -> str:
        return spreadsheet_text(value if isinstance(value, str) else json.dumps(value, ensure_ascii=False))

    places, writer = ["", *(f"_{place}" for place in range(2, (top or 1) + 1))], csv.writer(file)
    for number, (row, ranking) in enumerate(results):
        if not number:
            writer.writerow(
                ["id", "prompt", *(name + p for p in places for name in ("choice", "probability"))]
            )
        cells = [part for text, q in ranking[: len(places)] for part in (cell(text), f"{q:.6g}")]
        cells += [""] * (2 * len(places) - len(cells))
        writer.writerow([cell(row["question_id"]), cell(row["prompt"]), *cells])
