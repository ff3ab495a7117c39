"""List the work folders and checkpoints that nothing needs, and with --yes delete them.

Records, the answer cache, saved work of unfinished jobs, and each run's selected, final and peak
checkpoints always stay.
"""

import argparse
from contextlib import nullcontext

from fullgroup.cli.study import add_study_arguments, load_plan


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("--yes", action="store_true", help="delete what is listed")
    add_study_arguments(parser)


def run(args: argparse.Namespace) -> int:
    from humanfriendly import format_size

    from fullgroup.cli.flags import command_line
    from fullgroup.pipeline.leftovers import find_leftovers
    from fullgroup.pipeline.session import Session

    plan = load_plan(args)
    with Session(plan).hold() if args.yes else nullcontext():
        sizes = {leftover: leftover.size for leftover in find_leftovers(plan)}
        for leftover, size in sizes.items():
            print(f"{format_size(size):>10}  {leftover.path}: {leftover.reason}")
        total = format_size(sum(sizes.values()))
        if not sizes:
            print("Nothing to delete.")
        elif args.yes:
            for leftover in sizes:
                leftover.delete()
            print(f"Deleted {total}.")
        else:
            print("Sweeping a run again, as after a change of dev data, needs all of its checkpoints.")
            print(f"To delete these {total}: {command_line(args, 'fullgroup clean --yes')}")
    return 0
