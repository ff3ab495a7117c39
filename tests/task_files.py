"""Tasks with no arm, from a file to their tables."""

import csv
from pathlib import Path

import studies
from fullgroup.analysis.formats import read_csv
from fullgroup.config.tasks import Task
from fullgroup.tasks.loading import load_menus


def save(path, rows):
    with Path(path).open("w", newline="") as file:
        csv.writer(file).writerows(rows)
    return str(path)


def load(folder, text, name="task.csv", **settings):
    (folder / name).write_text(text)
    return load_menus(folder / name, Task(path=name, **settings))


def planned(folder, task, **top):
    return studies.plan({"tasks": {"t": task}, "folders": {"results": str(folder / "results")}} | top)


def table(plan, name):
    studies.run_here(plan, path := f"{plan.root}/tables/{name}.csv")
    return read_csv(path)


def by_method(plan, name="task_results"):
    return {row["method"]: row for row in table(plan, name)}
