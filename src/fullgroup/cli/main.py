"""Parses the command line and hands over to a subcommand."""

import argparse
import sys
from collections.abc import Sequence
from importlib import import_module
from importlib.metadata import version

from fullgroup.errors import UserError

COMMANDS = ("init", "estimate", "status", "launch", "clean", "restore", "ask", "rank", "evaluate", "export")


def main(argv: Sequence[str] | None = None) -> int:
    parser = argparse.ArgumentParser(prog="fullgroup", description="Set up, watch and use fullgroup studies.")
    parser.add_argument("--version", action="version", version=version("fullgroup"))
    commands = parser.add_subparsers(required=True, metavar="COMMAND")
    for name in COMMANDS:
        module = import_module(f"fullgroup.cli.{name}")
        about = str(module.__doc__)
        command = commands.add_parser(name, help=about.splitlines()[0], description=about)
        module.add_arguments(command)
        command.set_defaults(run=module.run)
    args = parser.parse_args(argv)
    try:
        return args.run(args)
    except (UserError, OSError) as error:
        print(f"Error: {error}", file=sys.stderr)
        return 1
