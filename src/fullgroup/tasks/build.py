"""Turns a user's file into the `menus` and `rewards` records."""

import json
import logging
from collections import Counter
from functools import reduce
from pathlib import Path

from fullgroup.config.tasks import Task
from fullgroup.errors import UserError
from fullgroup.pipeline.planned import PlannedJob
from fullgroup.store.data_files import files_of
from fullgroup.store.fingerprint import digest, file_digest
from fullgroup.tasks.loading import File, Menu, load_files
from fullgroup.tasks.menus import JSON_COLUMNS
from fullgroup.tasks.settings import Building
from fullgroup.tasks.splits import assign_splits, without_repeats

log = logging.getLogger(__name__)


def build_menus(job: PlannedJob) -> None:
    building = job.settings_as(Building)
    name, path = building.task, Path(job.runtime.get("path", ""))
    task = Task.model_validate(building.data | {"path": str(path)})
    if not building.source and file_digest(path) != building.digest:
        raise UserError(f"{path} changed after the run was planned; start snakemake again")
    files = [File(found, one, one.split) for one in building.source for found in files_of(job, one.place)]
    menus = load_files(files or [File(path, task)], task)
    menus, splits = split_menus(menus, task)
    keyed = [({"suite": name, "split": splits[menu.id], "question_id": menu.id}, menu) for menu in menus]
    job.write("menus", [key | _encoded(menu) | {"candidates": menu.candidates} for key, menu in keyed])
    everywhere = (
        reduce(set.intersection, (set(menu.candidates) for menu in menus)) if task.has_costs else set()
    )
    job.write("rewards", [key | _worth(menu, everywhere) for key, menu in keyed])
    sizes = Counter(splits.values())
    log.info("%s: %d train, %d dev and %d test prompts", name, sizes["train"], sizes["dev"], sizes["test"])


def split_menus(menus: list[Menu], task: Task) -> tuple[list[Menu], dict[str, str]]:
    """Those that are kept, and their splits by id. The first prompts of a split are a random sample of it."""
    menus = sorted(without_repeats(menus) if task.drop_repeats else menus, key=lambda menu: digest(menu.id))
    splits = assign_splits(menus, task.dev, task.test, task.split_seed)
    for split, most in (task.most_prompts or {}).items():
        for menu in [menu for menu in menus if splits.get(menu.id) == split][most:]:
            del splits[menu.id]
    return [menu for menu in menus if menu.id in splits], splits


def _worth(menu: Menu, named: set[str]) -> dict[str, object]:
    """This record is packed, so it names only the fixed choices that the curve of costs shows."""
    names = [text if text in named else None for text in menu.candidates] if named else None
    return {
        "rewards": menu.rewards,
        "costs": menu.costs,
        "propensities": menu.propensities,
        "candidates": names,
    }


def _encoded(menu: Menu) -> dict[str, str]:
    return {column: json.dumps(value) for column in JSON_COLUMNS if (value := getattr(menu, column))}
