"""Names a study on the command line, the way Snakemake does."""

import argparse
from pathlib import Path
from typing import TYPE_CHECKING, Any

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
    from snakemake.cli import parse_config
    from snakemake.common.configfile import load_configfile
    from snakemake.exceptions import WorkflowError
    from snakemake.utils import update_config

    from fullgroup.config.files import check_files
    from fullgroup.config.load import validate
    from fullgroup.pipeline.build import build_plan

    raw: dict[str, Any] = {}
    for path in args.configfile or [DEFAULT_CONFIG]:
        try:
            check_files([path])
            update_config(raw, load_configfile(path))
        except FileNotFoundError:
            raise UserError(
                f"there is no {path}; run this in a study's folder, or give --configfile"
            ) from None
        except WorkflowError as error:
            raise UserError(f"{path}: {error}") from None
    try:
        update_config(raw, parse_config(args.config))
    except ValueError as error:
        raise UserError(str(error)) from None
    return build_plan(validate(raw))
