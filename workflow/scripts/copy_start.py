"""Copies a run's selected checkpoint, of its grid's picked point, for the arms that start from it."""

import shutil

from fullgroup.pipeline.job import Job
from fullgroup.store.atomic import atomic
from fullgroup.training.checkpoints import selected_step
from fullgroup.training.settings import GridSettings


def main(job: Job[GridSettings]) -> None:
    grid = job.read("grid") if "grid" in job.inputs else []
    point = next((row["point"] for row in grid if row["picked"]), job.settings.name)
    weights = job.inputs["weights"][job.settings.points.index(point)]
    with atomic(job.outputs["start"]) as folder:
        shutil.copytree(weights / f"step-{selected_step(job.read('checkpoints'))}", folder)
