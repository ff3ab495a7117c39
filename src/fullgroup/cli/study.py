"""Names a study on the command line, the way Snakemake does."""

import argparse
from pathlib import Path
from typing import TYPE_CHECKING

from fullgroup.errors import UserError

if TYPE_CHECKING:
    from fullgroup.pipeline.plan import Plan

DEFAULT_CONFIG = Path("config/config.yaml")


def add_study_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "--configfile", nargs="+", type=Path, default=[], metavar="FILE", help=f"default: {DEFAULT_CONFIG}"
    )
    parser.add_argument("--config", nargs="+", default=[], metavar="KEY=VALUE", help="as for snakemake")


def load_plan(args: argparse.Namespace) -> "Plan":
    from fullgroup.config.load import validate
    from fullgroup.config.sources import read_config
    from fullgroup.pipeline.build import build_plan

    files = args.configfile or [DEFAULT_CONFIG]
    for path in files:
        if not path.is_file():
            raise UserError(f"there is no {path}; run this in a study's folder, or give --configfile")
    return build_plan(validate(read_config(files, args.config)))
