"""Reads a task's files, and splits their menus into train, dev and test."""

import logging
from collections import Counter
from pathlib import Path

from fullgroup.config.tasks import Task
from fullgroup.errors import UserError
from fullgroup.pipeline.job import Job
from fullgroup.store.data_files import placed_files
from fullgroup.store.fingerprint import file_digest
from fullgroup.tasks.build import menu_rows, reward_rows, split_menus
from fullgroup.tasks.loading import File, load_files, load_menus
from fullgroup.tasks.settings import TaskDataSettings
from fullgroup.tasks.splits import cluster_rows

log = logging.getLogger("fullgroup.tasks")


def main(job: Job[TaskDataSettings]) -> None:
    name, sources, path = job.settings.task, job.settings.source, Path(job.runtime.get("path", ""))
    task = Task.model_validate(job.settings.data | {"path": str(path)})
    if sources:
        files = [File(at, one, one.split) for one in sources for at in placed_files(one.place, job.inputs)]
        loaded = load_files(files, task)
    elif file_digest(path) == job.settings.digest:
        loaded = load_menus(path, task)
    else:
        raise UserError(f"{path} changed after the run was planned; start snakemake again")
    menus, splits = split_menus(loaded, task)
    if "clusters" in job.outputs:
        job.write("clusters", cluster_rows(name, (menu for menu in menus if splits[menu.id] == "test")))
        return
    job.write("menus", menu_rows(name, menus, splits))
    own_ids = name if any(menu.has_own_id for menu in menus) else None
    job.write("rewards", reward_rows(name, menus, splits, task.has_costs), own_ids=own_ids)
    sizes = Counter(splits.values())
    log.info("%s: %d train, %d dev and %d test prompts", name, sizes["train"], sizes["dev"], sizes["test"])
