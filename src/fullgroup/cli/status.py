"""Show what is finished, partly done and left, and what to type next."""

import argparse
from collections import Counter
from pathlib import Path

from fullgroup.cli.study import add_study_arguments, load_plan


def add_arguments(parser: argparse.ArgumentParser) -> None:
    add_study_arguments(parser)


def run(args: argparse.Namespace) -> int:
    from fullgroup.cli.flags import command_line
    from fullgroup.pipeline import attempts
    from fullgroup.pipeline.session import Session
    from fullgroup.pipeline.status import describe, standings

    plan = load_plan(args)
    session, jobs = Session(plan), standings(plan)
    finished = sum(standing.state == "finished" for standing in jobs)
    print(f"{plan.root}: {finished} of {len(jobs)} jobs finished\n", *describe(jobs), "", sep="\n")
    failed = [standing.job for standing in jobs if standing.state == "failed"]
    for job in failed:
        print(f"{job.name} failed: {attempts.failure(job)}\n  Its log is in {plan.root}/logs/{job.rule}/")
    if queued := Counter(session.queued_jobs().values()):
        print("In SLURM's queue:", ", ".join(f"{count} {state.lower()}" for state, count in queued.items()))

    if session.is_running:
        print(f"Snakemake is running. To stop it: {command_line(args, 'fullgroup launch --stop')}")
    elif finished < len(jobs):
        start = "fullgroup launch --profile profiles/slurm" if session.used_slurm else "snakemake"
        print(f"Next{', once that is put right' if failed else ''}: {command_line(args, start)}")
    else:
        print(f"Next: open {Path(plan.root, 'report.html')}")
    return 0
