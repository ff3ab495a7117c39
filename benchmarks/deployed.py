"""Fits the heads and `tfidf` of config/tasks.yaml, and gives the CPU time of each job and of one answer.

The records are the study's own, in results/tasks. A job that has finished is not run or timed again.
"""

import time
from pathlib import Path
from statistics import median

import yaml

from fullgroup import Policy
from fullgroup.config.load import validate
from fullgroup.locations import SHIPPED
from fullgroup.pipeline.build import build_plan
from fullgroup.pipeline.frozen import freeze
from fullgroup.pipeline.provenance import Provenance
from fullgroup.tasks.menus import read_menus
from head_jobs import parser, run_job

REQUESTS = 200


def milliseconds(folder: str, menus: str) -> float:
    """The median over test prompts, asked one at a time."""
    policy, taken = Policy.from_pretrained(folder), []
    for row in read_menus(Path(menus), "test")[:REQUESTS]:
        start = time.process_time()
        list(policy.rank_rows([row]))
        taken.append(time.process_time() - start)
    return 1000 * median(taken)


def main() -> None:
    arguments = parser(__doc__)
    arguments.add_argument("tasks", nargs="+")
    args, config = arguments.parse_args(), yaml.safe_load((SHIPPED / "config/tasks.yaml").read_text())
    plan = build_plan(validate(config | {"folders": args.folders}))
    frozen, fits = freeze(plan), ("train_head", "fit_task_tfidf")
    for task in args.tasks:
        wanted = [job for job in plan.jobs.values() if job.rule in fits and job.tags["task"] == task]
        for job in plan.behind([job.name for job in wanted]):
            if not Provenance(plan.root).is_finished(job):
                seconds, gigabytes = run_job(frozen, job)
                print(f"{job.name}: {seconds:.1f} CPU seconds, {gigabytes:.2f} GB", flush=True)
        for folder in (job.outputs["adapter"] for job in wanted if not job.tags.get("seed")):
            print(
                f"{folder}: {milliseconds(folder, plan.record('menus', task)):.1f} ms an answer", flush=True
            )


if __name__ == "__main__":
    main()
