"""Copies a record or the adapter of a grid's best point to the arm's own name."""

import shutil

from fullgroup.pipeline.job import Job
from fullgroup.store.atomic import atomic
from fullgroup.store.records import read_provenance, read_record
from fullgroup.training.grids import renamed
from fullgroup.training.settings import GridSettings


def main(job: Job[GridSettings]) -> None:
    grid, (kind,) = job.settings, job.outputs
    point = next(row["point"] for row in job.read("grid") if row["picked"])
    source = job.inputs["points"][grid.points.index(point)]
    if kind == "adapter":
        with atomic(job.outputs[kind]) as folder:
            shutil.copytree(source, folder, ignore=shutil.ignore_patterns(".*"))
    else:
        ran = {key: value for key, value in read_provenance(source).items() if key == "ran"}
        job.write(kind, renamed(read_record(source), grid.name), point=point, **ran)
