"""Score a trained policy on a new file of prompts with labels or rewards. Nothing is trained.

The file is read as the one that the policy was trained on, and all its rows count.
"""

import argparse
import json
import sys
from collections.abc import Iterator
from io import TextIOWrapper
from pathlib import Path
from typing import Any

from fullgroup.cli.files import add_columns, add_reading, columns_of, reading_of
from fullgroup.errors import UserError

_TABLES = {"labels": "Labels", "confusions": "Commonest confusions", "mistakes": "Worst mistakes"}
_WIDEST = 70


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("policy", metavar="FOLDER", help="such as results/<study>/best/<task>, or a hub id")
    parser.add_argument("file", type=Path, metavar="FILE")
    parser.add_argument("--json", action="store_true", help="print one JSON object")
    parser.add_argument("--base", help="the base model, if it is not where an adapter says")
    add_columns(parser)
    add_reading(parser)


def run(args: argparse.Namespace) -> int:
    from fullgroup.cli.new_file import evaluate, read_new_file
    from fullgroup.policies.policy_file import POLICY_FILE
    from fullgroup.policies.ranker import saved_policy
    from fullgroup.policies.ranking import Policy

    if (saved := saved_policy(args.policy, {})) is None:
        raise UserError(
            f"there is no {POLICY_FILE} in {args.policy}; give a folder under results/<study>/best"
        )
    rows = read_new_file(args.file, saved, reading_of(args), columns_of(args))  # before a model is loaded
    found = evaluate(Policy.from_pretrained(args.policy, args.base), rows)
    if isinstance(sys.stdout, TextIOWrapper):
        sys.stdout.reconfigure(errors="backslashreplace")
    print(json.dumps(found, indent=2) if args.json else "\n".join(_lines(found)))
    return 0


def _lines(found: dict[str, Any]) -> Iterator[str]:
    from tabulate import tabulate

    interval = (
        ""
        if found["ci_low"] is None
        else f", 95% interval {_cell(found['ci_low'])} to {_cell(found['ci_high'])}"
    )
    score = _cell(found["mean_reward"]) or "unknown, since the log never chose as the policy does"
    yield f"Mean reward:        {score}{interval}, on {found['prompts']:,} prompts"
    if found["calibration_error"] is not None:
        yield f"Calibration error:  {_cell(found['calibration_error'])}"
    if found["kept"] is not None:
        yield f"Abstaining keeps:   {found['kept']:.1%} of the prompts"
    yield f"A request takes:    {found['milliseconds']:.3g} milliseconds"
    for key, title in _TABLES.items():
        if rows := found[key]:
            cells = [{name: _cell(value) for name, value in row.items()} for row in rows]
            yield f"\n{title}\n{tabulate(cells, 'keys', disable_numparse=True)}"


def _cell(value: object) -> str:
    """A user's text stays on one line, and sends the terminal no commands."""
    if value is None or isinstance(value, float):
        return "" if value is None else f"{value:.3f}"
    text = "".join(char if char.isprintable() else " " for char in str(value))
    return text if len(text) <= _WIDEST else f"{text[: _WIDEST - 3]}..."
