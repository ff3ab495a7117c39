"""Put a pack's records back into a study, wherever their fingerprints match.

The study then goes on without repeating the work that made them. Records that were made with other
settings or code are listed, and left out.
"""

import argparse
from pathlib import Path

from fullgroup.cli.study import add_study_arguments, load_plan
from fullgroup.errors import UserError


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("pack", nargs="?", type=Path, help="default: results/<study>/pack")
    add_study_arguments(parser)


def run(args: argparse.Namespace) -> int:
    from fullgroup.pipeline.restored import restore_pack
    from fullgroup.pipeline.session import Session

    plan = load_plan(args)
    if plan.config.records:
        raise UserError("`records` only analyses a pack; to restore one, name the study's own config")
    with Session(plan).hold():
        restored = restore_pack(plan, args.pack or Path(plan.root, "pack"))
    print(restored, flush=True)
    if not restored.matching:
        raise UserError(
            "nothing was restored; use the config and the version of fullgroup that made the pack"
        )
    return 0
