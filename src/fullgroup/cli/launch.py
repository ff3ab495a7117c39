"""Start snakemake detached from the terminal, so that it survives a dropped ssh session.

Targets and Snakemake's other flags go last, after `--`:
fullgroup launch --profile profiles/slurm -- preflight --jobs 10
"""

import argparse
import signal
import subprocess
import sys
import time
from pathlib import Path

from fullgroup.cli.flags import command_line, study_flags
from fullgroup.cli.study import add_study_arguments, load_plan

# What Snakemake prints once it has accepted the command and worked out its jobs.
UNDER_WAY = "Job stats:"


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("--profile", help="a Snakemake profile, such as profiles/slurm")
    parser.add_argument("--stop", action="store_true", help="stop the study's run; its jobs save first")
    add_study_arguments(parser)
    parser.add_argument("rest", nargs="*", metavar="ARGUMENT", help="for snakemake, after `--`")


def run(args: argparse.Namespace) -> int:
    from fullgroup.pipeline.session import Session

    plan = load_plan(args)
    session = Session(plan)
    if args.stop:
        session.stop()
        print(f"Nothing of {plan.root} is running.")
        return 0
    with session.hold():  # refuses if one is running, before its log is touched
        log = Path(plan.root, "logs", "snakemake.log")
        log.parent.mkdir(parents=True, exist_ok=True)
        if log.exists():
            log.replace(log.with_suffix(".previous.log"))
    profile = ["--profile", args.profile] if args.profile else []
    process = _detach([sys.executable, "-m", "snakemake", *args.rest, *profile, *study_flags(args)], log)
    print(f"Snakemake is starting as process {process.pid}. Its log: {log}", flush=True)
    while process.poll() is None and UNDER_WAY not in log.read_text(errors="replace"):
        time.sleep(0.2)
    if process.returncode is None:
        print(f"It is running, and you can log out. Next: {command_line(args, 'fullgroup status')}")
        return 0
    print(*log.read_text(errors="replace").splitlines()[-20:], sep="\n")
    return process.returncode


def _detach(command: list[str], log: Path) -> "subprocess.Popen[bytes]":
    # A shell's `&` makes its children ignore INT, and `--stop` needs Snakemake to hear it.
    signal.signal(signal.SIGINT, signal.default_int_handler)
    with log.open("wb") as out:
        return subprocess.Popen(
            command, stdin=subprocess.DEVNULL, stdout=out, stderr=out, start_new_session=True
        )
