"""Trains and tests a head with one seed, on a task's menus or a selector's."""

from fullgroup.pipeline.job import Job
from fullgroup.selection.head_menus import selector_menus
from fullgroup.tasks.head_menus import task_menus
from fullgroup.training.heads.fit import fit_head
from fullgroup.training.heads.settings import HeadSettings


def main(job: Job[HeadSettings]) -> None:
    run = job.settings
    if run.prompt:
        menus = selector_menus(run, job.read("questions"), job.read("outcomes"))
    else:
        menus = task_menus(run, job.input("menus"), job.input("rewards"))
    records = fit_head(run, menus, job.input("embeddings"), job.model, job.workspace, job.outputs["adapter"])
    for kind in ("checkpoints", "choices", "heads", "training"):
        job.write(kind, getattr(records, kind))
