"""Show the jobs, GPU hours, endpoint calls and disk that a config takes. Nothing is submitted."""

import argparse
from collections import defaultdict
from pathlib import Path
from typing import TYPE_CHECKING

from fullgroup.cli.study import add_study_arguments, load_plan
from fullgroup.errors import UserError

if TYPE_CHECKING:
    from fullgroup.pipeline.estimate import Estimate
    from fullgroup.pipeline.site import Site

_HEADINGS = ("rule", "jobs", "hours", "GPU hours", "endpoint calls", "disk", "times")


def add_arguments(parser: argparse.ArgumentParser) -> None:
    machine = parser.add_mutually_exclusive_group()
    machine.add_argument("--profile", type=Path, metavar="FOLDER", help="default: GPUs of 80 GB")
    machine.add_argument("--cpu", action="store_true", help="assume a machine without a GPU")
    add_study_arguments(parser)


def run(args: argparse.Namespace) -> int:
    from tabulate import tabulate

    from fullgroup.pipeline.estimate import assumptions, estimates

    site, plan = _site(args), load_plan(args)
    jobs, by_rule = estimates(plan, site), defaultdict(list)
    for one in jobs:
        by_rule[one.job.rule].append(one)
    rows = [_row(rule, own) for rule, own in by_rule.items()]
    rows += [_row("total", jobs), _row("left to do", [one for one in jobs if not one.is_finished])]
    aligned = ["left", *["right"] * 5, "left"]
    print(f"{plan.root}\n\n{tabulate(rows, _HEADINGS, 'plain', disable_numparse=True, colalign=aligned)}\n")
    print(f"Hours are summed over jobs. Measured times are from {plan.root}/benchmarks/, on the machine that")
    print("wrote them, and scale to the same rule's other jobs on that model. The rest is assumed:")
    print(*(f"  {line}" for line in assumptions(site)), sep="\n")
    return 0


def _row(name: str, jobs: "list[Estimate]") -> list[str]:
    from humanfriendly import format_size

    measured = sum(one.is_measured for one in jobs)
    return [
        name,
        f"{len(jobs):,}",
        f"{sum(one.hours for one in jobs):,.2f}",
        f"{sum(one.gpu_hours for one in jobs):,.2f}",
        f"{sum(one.endpoint_calls for one in jobs):,}",
        format_size(round(sum(one.disk_bytes for one in jobs))),
        {0: "assumed", len(jobs): "measured"}.get(measured, f"{measured} measured") if jobs else "",
    ]


def _site(args: argparse.Namespace) -> "Site":
    import yaml

    from fullgroup.pipeline.site import Site

    if args.profile is None:
        return Site(gpus_per_node=0) if args.cpu else Site()
    path = args.profile / "config.yaml" if args.profile.is_dir() else args.profile
    try:
        given = yaml.safe_load(path.read_bytes()).get("default-resources") or {}
        return Site.of(given if isinstance(given, dict) else dict(item.split("=", 1) for item in given))
    except (OSError, yaml.YAMLError, AttributeError, ValueError) as error:
        raise UserError(f"cannot read the profile {path}: {error}") from None
