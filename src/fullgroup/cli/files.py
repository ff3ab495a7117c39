"""The flags that say how a user's file is read."""

import argparse
from typing import TYPE_CHECKING, Any

from fullgroup.errors import UserError

if TYPE_CHECKING:
    from fullgroup.config.reading import Reading

_READING = ("encoding", "delimiter", "quoting", "sheet", "key")


def add_reading(parser: argparse.ArgumentParser) -> None:
    for key in _READING:
        parser.add_argument(f"--{key}", help="the file's, where its content leaves a doubt")
    parser.add_argument(
        "--header", nargs="+", metavar="NAME", help="the columns' names, if the file has none"
    )


def add_columns(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("--prompt-column", metavar="NAME", help="the column of prompts")
    worth = parser.add_mutually_exclusive_group()
    worth.add_argument("--label-column", metavar="NAME", help="the column of right answers")
    worth.add_argument("--reward-columns", nargs="+", metavar="NAME", help="a column for each candidate")


def reading_of(args: argparse.Namespace) -> "Reading":
    from pydantic import ValidationError

    from fullgroup.config.reading import Reading

    try:
        return Reading(**{key: getattr(args, key) for key in (*_READING, "header")})
    except ValidationError as error:
        raise UserError(f"--{error.errors()[0]['loc'][0]}: {error.errors()[0]['msg']}") from None


def columns_of(args: argparse.Namespace) -> dict[str, Any]:
    if args.reward_columns and not 2 <= len(set(args.reward_columns)) == len(args.reward_columns):
        raise UserError("--reward-columns takes two different columns or more, each once")
    return {"prompt": args.prompt_column, "label": args.label_column, "menu": args.reward_columns}
