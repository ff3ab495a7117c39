"""Trains and tests a head with one seed, on a task's menus or a selector's."""

from fullgroup.pipeline.job import Job
from fullgroup.selection.head_menus import selector_menus
from fullgroup.tasks.head_menus import task_menus
from fullgroup.training.heads.fit import fit_head
from fullgroup.training.heads.settings import HeadSettings
from fullgroup.training.trackers import tracking


def main(job: Job[HeadSettings]) -> None:
    run = job.settings
    if run.prompt:
        menus = selector_menus(run, job.read("questions"), job.read("outcomes"))
    else:
        menus = task_menus(run, job.input("menus"), job.input("rewards"))
    embeddings, folder, start = job.input("embeddings"), job.outputs["adapter"], job.optional_input("start")
    with tracking(job.workspace, run.name, run.seed) as send:
        records = fit_head(run, menus, embeddings, job.model, job.workspace, folder, start, send)
    for kind in ("checkpoints", "choices", "heads", "training"):
        job.write(kind, getattr(records, kind))
