"""Checks that this machine's GPU scores and trains as it should. Without one, tiny models run on the CPU."""

import argparse
import gc
import os
import platform
import sys
import time
import traceback
from importlib import import_module
from importlib.util import find_spec
from pathlib import Path

from fullgroup.errors import UserError
from fullgroup.gpu_check.report import Measurement, Outcome, Report
from fullgroup.models.hub.devices import VISIBLE, claim_gpus, driver_version

REQUIRED = ("torch", "transformers")
CHECKS = "scores small_updates long_prompt memory_7b memory_14b speed lengths constrained menus peft"


def main(arguments: list[str] | None = None) -> int:
    parser = argparse.ArgumentParser(prog="make gpu-check", description=__doc__)
    parser.add_argument("--output", type=Path, default=Path("results/gpu-check.json"))
    parser.add_argument("--only", nargs="+", choices=CHECKS.split(), default=CHECKS.split())
    parser.add_argument(
        "--token-budget", type=_positive, help="the budget to check; sized by device if left out"
    )
    args = parser.parse_args(arguments)
    report = Report(driver=driver_version(), versions={"python": platform.python_version()})
    try:
        report.write(args.output)
    except OSError as error:
        parser.error(f"cannot write {args.output}: {error.strerror}")
    try:
        _set_up(report)
    except UserError as error:
        _record(report, Outcome("set-up", "failed", str(error)), args.output)
        return 1
    print(f"On {report.card}." if report.card else "No GPU: the same checks run on tiny models, on the CPU.")
    for name in args.only:
        _record(report, _run(name, args.token_budget), args.output)
    report.finished = True
    report.write(args.output)
    counts = ", ".join(f"{report.count(status)} {status}" for status in ("passed", "failed", "skipped"))
    print(f"{counts} on {report.card or 'the CPU, which says nothing of a GPU'}. Written to {args.output}")
    return 0 if report.passed else 1


def _positive(text: str) -> int:
    if not text.isdecimal() or not int(text):
        raise argparse.ArgumentTypeError(f"must be a positive whole number, got {text!r}")
    return int(text)


def _set_up(report: Report) -> None:
    if missing := [package for package in REQUIRED if not find_spec(package)]:
        raise UserError(
            f"nothing was checked, since {sys.executable} lacks {' and '.join(missing)}; "
            "run `make gpu` first, or activate an environment that has PyTorch and transformers"
        )
    os.environ.setdefault("KINETO_LOG_LEVEL", "6")  # the CPU's profiler would announce every start and stop
    # A card that a scheduler names or the driver lists must work, unless the user has hidden it.
    claim_gpus(int(os.environ.get(VISIBLE, report.driver or "") not in ("", "-1", "NoDevFiles")))
    report.versions |= {package: import_module(package).__version__ for package in REQUIRED}
    if (cuda := import_module("torch").cuda).is_available():
        report.card, report.shapes = cuda.get_device_name(), "real"


def _run(name: str, budget: int | None) -> Outcome:
    needs = ("peft", "accelerate") if name == "peft" else ()
    if missing := [package for package in needs if not find_spec(package)]:
        return Outcome(name, "skipped", f"needs the package {' and '.join(missing)}")
    from fullgroup.gpu_check.machine import DoesNotFit

    start = time.perf_counter()
    try:
        figures = _measure(name, budget)
    except DoesNotFit as error:
        return Outcome(name, "skipped", str(error))
    except Exception as error:
        traceback.print_exc()
        return Outcome(name, "failed", f"{type(error).__name__}: {error}")
    holds, seconds = all(figure.holds for figure in figures), round(time.perf_counter() - start, 1)
    return Outcome(name, "passed" if holds else "failed", "", figures, seconds)


def _measure(name: str, budget: int | None) -> list[Measurement]:
    # Imported here, since torch must not be loaded before the GPU is claimed.
    from fullgroup.gpu_check import agreement, cost, policies
    from fullgroup.gpu_check.machine import Machine

    checks = {
        "scores": agreement.scores,
        "small_updates": agreement.small_updates,
        "long_prompt": cost.long_prompt,
        "memory_7b": cost.memory_7b,
        "memory_14b": cost.memory_14b,
        "speed": cost.speed,
        "lengths": cost.lengths,
        "constrained": policies.constrained,
        "menus": policies.menus,
        "peft": agreement.peft_layers,
    }
    return checks[name](Machine.here(budget))


def _record(report: Report, outcome: Outcome, path: Path) -> None:
    """After each check, so that a run that is killed leaves what it found."""
    report.checks.append(outcome)
    report.write(path)
    print(outcome, flush=True)
    gc.collect()


if __name__ == "__main__":
    sys.exit(main())
