"""Splits a task's menus, and makes the rows of its `menus` and `rewards` records."""

import json
from collections.abc import Iterator, Sequence

from fullgroup.config.tasks import Task
from fullgroup.store.fingerprint import digest
from fullgroup.store.records import Row
from fullgroup.tasks.loading import LoadedMenu
from fullgroup.tasks.menus import JSON_COLUMNS
from fullgroup.tasks.splits import assign_splits, without_repeats


def split_menus(menus: list[LoadedMenu], task: Task) -> tuple[list[LoadedMenu], dict[str, str]]:
    """Those that are kept, and their splits by id. The first prompts of a split are a random sample of it."""
    menus = sorted(without_repeats(menus) if task.drop_repeats else menus, key=lambda menu: digest(menu.id))
    splits = assign_splits(menus, task.dev, task.test, task.split_seed)
    for split, most in (task.most_prompts or {}).items():
        for menu in [menu for menu in menus if splits.get(menu.id) == split][most:]:
            del splits[menu.id]
    return [menu for menu in menus if menu.id in splits], splits


def menu_rows(task: str, menus: Sequence[LoadedMenu], splits: dict[str, str]) -> Iterator[Row]:
    for menu in menus:
        encoded = {column: json.dumps(value) for column in JSON_COLUMNS if (value := getattr(menu, column))}
        yield _key(task, menu, splits) | encoded | {"candidates": menu.candidates}


def reward_rows(
    task: str, menus: Sequence[LoadedMenu], splits: dict[str, str], has_costs: bool
) -> Iterator[Row]:
    """This record is packed, so it names only the fixed choices that the curve of costs shows."""
    named = set(menus[0].candidates).intersection(*(menu.candidates for menu in menus)) if has_costs else None
    for menu in menus:
        names = [text if text in named else None for text in menu.candidates] if named else None
        worth = {"rewards": menu.rewards, "costs": menu.costs, "propensities": menu.propensities}
        yield _key(task, menu, splits) | worth | {"candidates": names}


def _key(task: str, menu: LoadedMenu, splits: dict[str, str]) -> Row:
    return {"suite": task, "split": splits[menu.id], "question_id": menu.id}
