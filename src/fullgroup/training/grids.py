"""Picks the point of a grid that does best on dev. Imports no torch."""

import shutil
from collections import defaultdict
from collections.abc import Iterable
from pathlib import Path
from statistics import fmean

import pyarrow as pa

from fullgroup.pipeline.planned import PlannedJob
from fullgroup.store.atomic import atomic
from fullgroup.store.records import Row, read_record
from fullgroup.training.settings import Picking


def grid_rows(grid: Picking, checkpoints: Iterable[Row]) -> list[Row]:
    """By the selected checkpoints' mean over seeds, then by the mean over all checkpoints, then the first."""
    selected, every = defaultdict(list), defaultdict(list)
    for row in checkpoints:
        every[row["arm"]].append(row["dev_score"])
        if row["selected"]:
            selected[row["arm"]].append(row["dev_score"])
    scores = {point: (fmean(selected[point]), fmean(every[point])) for point in grid.points}
    best = max(scores, key=scores.__getitem__)
    return [
        {"arm": grid.name, "point": point, "seeds": len(selected[point]), "picked": point == best}
        | {"dev_score": score, "mean_dev_score": mean}
        for point, (score, mean) in scores.items()
    ]


def copy_picked(job: PlannedJob) -> None:
    grid = job.settings_as(Picking)
    point = next(row["point"] for row in job.read("grid") if row["picked"])
    source = job.inputs["points"][grid.points.index(point)]
    (kind,) = job.outputs
    if kind == "adapter":
        with atomic(Path(job.name)) as folder:
            shutil.copytree(source, folder, ignore=shutil.ignore_patterns(".*"))
    else:
        rows = read_record(source)
        place = next(rows.column_names.index(name) for name in ("arm", "agent") if name in rows.column_names)
        job.write(
            kind, rows.set_column(place, rows.field(place), pa.repeat(grid.name, len(rows))), point=point
        )
