"""Turns a user's file into the `menus` and `rewards` records."""

import json
import logging
from collections import Counter
from pathlib import Path

from fullgroup.config.tasks import Task
from fullgroup.errors import UserError
from fullgroup.store.fingerprint import digest, file_digest
from fullgroup.store.job import Job
from fullgroup.tasks.loading import Menu, load_menus
from fullgroup.tasks.menus import JSON_COLUMNS
from fullgroup.tasks.settings import Building
from fullgroup.tasks.splits import assign_splits

log = logging.getLogger(__name__)


def build_menus(job: Job) -> None:
    building = job.settings_as(Building)
    name, path = building.task, Path(job.runtime["path"])
    if file_digest(path) != building.digest:
        raise UserError(f"{path} changed after the run was planned; start snakemake again")
    task = Task.model_validate(building.data | {"path": str(path)})
    # In this order, the first prompts of a split are a random sample of it.
    menus = sorted(load_menus(path, task), key=lambda menu: digest(menu.id))
    splits = assign_splits(menus, task.dev, task.test, task.split_seed)
    keyed = [({"suite": name, "split": splits[menu.id], "question_id": menu.id}, menu) for menu in menus]
    job.write("menus", [key | _encoded(menu) | {"candidates": menu.candidates} for key, menu in keyed])
    job.write("rewards", [key | {"rewards": menu.rewards} for key, menu in keyed])
    sizes = Counter(splits.values())
    log.info("%s: %d train, %d dev and %d test prompts", name, sizes["train"], sizes["dev"], sizes["test"])


def _encoded(menu: Menu) -> dict[str, str]:
    return {column: json.dumps(value) for column in JSON_COLUMNS if (value := getattr(menu, column))}
