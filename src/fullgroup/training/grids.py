"""Picks the point of a grid that does best on dev. Imports no torch."""

from collections import defaultdict
from collections.abc import Iterable
from statistics import fmean

import pyarrow as pa

from fullgroup.store.records import Row
from fullgroup.training.settings import GridSettings


def grid_rows(grid: GridSettings, checkpoints: Iterable[Row]) -> list[Row]:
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


def renamed(record: pa.Table, arm: str) -> pa.Table:
    """A point's rows, under the name of its grid's arm."""
    place = next(record.column_names.index(name) for name in ("arm", "agent") if name in record.column_names)
    return record.set_column(place, record.field(place), pa.repeat(arm, len(record)))
