"""Splits a task's menus, and makes the rows of its `menus` and `rewards` records."""

import json
from collections.abc import Sequence
from typing import Any

import pyarrow as pa

from fullgroup.config.tasks import Task
from fullgroup.errors import UserError
from fullgroup.store.columns import REALS, TEXTS, shared_lists
from fullgroup.store.fingerprint import digest
from fullgroup.tasks.checks import refuse_unseen_labels
from fullgroup.tasks.loading import LoadedMenu
from fullgroup.tasks.menus import JSON_COLUMNS
from fullgroup.tasks.splits import assign_splits, without_repeats

_FEWEST_DRAWN = 10
"""Fewer drawn rows than this may have only rare labels by chance."""


def split_menus(menus: list[LoadedMenu], task: Task) -> tuple[list[LoadedMenu], dict[str, str]]:
    """Those that are kept, and their splits by id. The first prompts of a split are a random sample of it."""
    kept = menus if task.drop_repeats is False else without_repeats(menus)
    if _training(menus) and not _training(kept):
        raise UserError(
            f"{_training(menus)[0].where}: each training prompt is also in dev or test, so none is left to "
            "train on; if new prompts will be these too, set `drop_repeats: false`"
        )
    menus = sorted(kept, key=lambda menu: digest(menu.id))
    given = {menu.split for menu in menus}
    _refuse_unused_shares(task, given)
    splits = assign_splits(menus, task.dev, task.test, task.split_seed)
    known = frozenset().union(*(menu.labels or () for menu in menus if splits[menu.id] == "train"))
    for split in ("test", "dev"):
        rows = {m.where: m.labels for m in menus if splits[m.id] == split and m.labels is not None}
        if len(rows) >= (1 if split in given else _FEWEST_DRAWN):
            refuse_unseen_labels(split, rows, known)
    for split, most in (task.most_prompts or {}).items():
        for menu in [menu for menu in menus if splits.get(menu.id) == split][most:]:
            del splits[menu.id]
    return [menu for menu in menus if menu.id in splits], splits


def _training(menus: Sequence[LoadedMenu]) -> list[LoadedMenu]:
    return [menu for menu in menus if menu.split in ("train", None)]


def _refuse_unused_shares(task: Task, given: set[str | None]) -> None:
    for key, drawn in (("dev", {"dev"}), ("test", {"test"}), ("split_seed", {"dev", "test"})):
        if drawn <= given and getattr(task, key) != Task.model_fields[key].default:
            raise UserError(
                f"`{key}` has no effect, since the task's files give its {' and '.join(sorted(drawn))} "
                "prompts; remove the key. `most_prompts` keeps fewer of a split"
            )


def menu_rows(task: str, menus: Sequence[LoadedMenu], splits: dict[str, str]) -> pa.Table:
    columns = {
        name: [json.dumps(value) if (value := getattr(menu, name)) else None for menu in menus]
        for name in JSON_COLUMNS
    }
    candidates = shared_lists([menu.candidates for menu in menus], TEXTS)
    return pa.table(_keys(task, menus, splits) | columns | {"candidates": candidates})


def reward_rows(task: str, menus: Sequence[LoadedMenu], splits: dict[str, str], has_costs: bool) -> pa.Table:
    """This record is packed, so it names only the fixed choices that the curve of costs shows."""
    columns = {
        name: shared_lists([getattr(menu, name) for menu in menus], REALS)
        for name in ("rewards", "costs", "propensities")
    }
    distinct = {id(menu.candidates): menu.candidates for menu in menus}
    if has_costs and (named := set(menus[0].candidates).intersection(*distinct.values())):
        names = {key: [text if text in named else None for text in own] for key, own in distinct.items()}
        columns["candidates"] = shared_lists([names[id(menu.candidates)] for menu in menus], TEXTS)
    return pa.table(_keys(task, menus, splits) | columns)


def _keys(task: str, menus: Sequence[LoadedMenu], splits: dict[str, str]) -> dict[str, Any]:
    ids = [menu.id for menu in menus]
    return {"suite": [task] * len(ids), "split": [splits[name] for name in ids], "question_id": ids}
