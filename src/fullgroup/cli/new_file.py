"""Scores a trained policy on a new file, which is read as its task's file was."""

import time
from collections.abc import Sequence
from functools import cache
from pathlib import Path
from statistics import median
from typing import Any

import numpy as np
from pydantic import ValidationError

from fullgroup.analysis.intervals import RATE, mean_interval
from fullgroup.config.reading import Reading
from fullgroup.config.tasks import Task
from fullgroup.errors import UserError
from fullgroup.policies.policy_file import PolicyFile
from fullgroup.policies.ranking import Policy
from fullgroup.progress import progress_bar
from fullgroup.readers.labels import labels_in
from fullgroup.readers.tables import InputTable, as_label, read_table
from fullgroup.store.records import Row
from fullgroup.tasks.columns import ALL_NAMES, find_columns
from fullgroup.tasks.evaluation import Choice, by_label, miscalibration, worst_mistakes
from fullgroup.tasks.label_sets import Labels, named_sets
from fullgroup.tasks.loading import File, LoadedMenu, load_files

_TIMED_REQUESTS, _TIMED_SECONDS = 50, 3


def read_new_file(path: Path, saved: PolicyFile, reading: Reading, columns: dict[str, Any]) -> list[Row]:
    """All its rows, whatever their split. `reading` and `columns` go before the task's own."""
    format_ = saved.prompt_format
    keys: dict[str, Any] = saved.task or {"chat": format_.chat}
    own = Reading(**{key: keys[key] for key in Reading.model_fields if key in keys})
    try:  # a new file need not have the old one's encoding or format
        table, task = _task_of(path, keys, reading, columns)
    except UserError:
        if own == Reading():
            raise
        table, task = _task_of(
            path, keys, own.model_copy(update=reading.model_dump(exclude_none=True)), columns
        )
    menu, sets = (
        [text for text in format_.candidates or () if isinstance(text, str)],
        named_sets(format_.candidates),
    )
    if task.columns.label and menu:
        task = _with_labels(task, table, sorted(frozenset().union(*sets.values())) or menu, bool(sets))
    elif task.is_logged and not (task.labels or task.columns.menu or table.find("candidates")):
        task = task.model_copy(update={"labels": None if task.columns.candidates else menu or None})
    loaded = load_files([File(path, task, "test")], task, strict=False)

    @cache
    def on_its_menu(labels: Labels) -> Row:
        """A label that the policy lacks is a mistake, and no reason to offer it."""
        entries, costs = [sets.get(text, frozenset([text])) for text in menu], task.costs or {}
        rewards = [
            _f1(labels, entry) - task.weight * costs.get(text, 0)
            for text, entry in zip(menu, entries, strict=True)
        ]
        unknown = None if labels in entries else ", ".join(sorted(labels)) or "none"
        return {"candidates": menu, "rewards": rewards, "unknown": unknown}

    return [
        _row(one) | (on_its_menu(one.labels) if menu and one.labels is not None else {}) for one in loaded
    ]


def _task_of(
    path: Path, keys: dict[str, Any], reading: Reading, columns: dict[str, Any]
) -> tuple[InputTable, Task]:
    """Of the task's columns, those that the file has."""
    named = {role: name for role, name in keys.get("columns", {}).items() if name}
    names = [name for one in (*named.values(), *columns.values()) for name in _listed(one)]
    table = read_table(path, [*names, *ALL_NAMES], reading)
    optional = ("prompt", "label", "id", "split", "tools", "chat_template_kwargs")
    kept = {role: name for role, name in named.items() if role not in optional or table.find(name)}
    if columns.get("label") or columns.get("menu"):
        kept = {role: name for role, name in kept.items() if role in optional and role != "label"}
    found = find_columns(table, kept | {role: name for role, name in columns.items() if name})
    group_by = keys.get("group_by") and table.find(keys["group_by"])
    keys = keys | reading.model_dump() | {"path": str(path), "columns": found, "group_by": group_by}
    if "propensity" in found or "label" in found:
        keys["logging"] = None
    if not (keys.get("costs") or "cost" in found):
        keys["cost_weight"] = None
    try:
        return table, Task.model_validate(keys)
    except ValidationError as error:
        raise UserError(
            f"{path} cannot be read as the policy's task was: {error.errors()[0]['msg']}"
        ) from None


def _listed(names: str | list[str] | None) -> list[str]:
    return [names] if isinstance(names, str) else names or []


def _with_labels(task: Task, table: InputTable, known: list[str], has_sets: bool) -> Task:
    """The file may lack labels of the policy's, spell them otherwise, and have more."""
    column, separator = str(task.columns.label), task.label_separator
    if has_sets and any(row.value(column) in (None, "") for row in table):  # the empty set
        separator = separator or "|"
    labels = task.labels
    if not labels:
        spelled = {as_label(label).casefold() for label in known}
        written = {text for row in table for text in labels_in(row, column, separator, known)[0]}
        new = sorted(text for text in written if as_label(text).casefold() not in spelled)
        labels = {label: label for label in (*known, *new)}
        if task.costs:
            task = task.model_copy(update={"costs": dict.fromkeys(new, 0.0) | task.costs})
    return task.model_copy(update={"labels": labels, "label_separator": separator})


def _f1(right: Labels, chosen: Labels) -> float:
    return 2 * len(right & chosen) / (len(right) + len(chosen)) if right or chosen else 1.0


def _row(menu: LoadedMenu) -> Row:
    return {"question_id": menu.id} | vars(menu)


def evaluate(policy: Policy, rows: Sequence[Row]) -> Row:
    """Every prompt counts with its choice. `kept` is the share that abstaining would let through."""
    can_abstain, choices, kept = policy.saved.abstain_below is not None, [], 0
    asked = [
        {key: row[key] for key in ("prompt", "candidates", "tools", "chat_template_kwargs")} for row in rows
    ]
    with progress_bar("evaluating", len(rows), "prompt") as bar:
        for row, decision in zip(rows, policy.decide(asked, can_abstain), strict=True):
            text, probability = decision.ranking[0]
            choices.append(Choice(row, row["candidates"].index(text), probability))
            kept += not decision.abstains
            bar.update()
    return (
        {"prompts": len(rows)}
        | _score(choices)
        | {"calibration_error": miscalibration(choices), "kept": kept / len(rows) if can_abstain else None}
        | {"milliseconds": _milliseconds(policy, asked)}
        | by_label(choices, named_sets(policy.candidates))
        | {"mistakes": worst_mistakes(choices)}
    )


def _score(choices: Sequence[Choice]) -> Row:
    """As in a study's tables: the mean reward, or a log's self-normalised estimate."""
    menus = [choice.menu for choice in choices]
    known = {r for own in {id(menu["rewards"]): menu["rewards"] for menu in menus}.values() for r in own} - {
        None
    }
    bounds = RATE if known <= set(RATE) else (min(known), max(known))
    rewards, size = np.array([choice.reward or 0.0 for choice in choices]), None
    if menus[0]["propensities"]:
        weights = np.array([1 / (c.menu["propensities"][c.entry] or np.inf) for c in choices])
        if not weights.any():
            return dict.fromkeys(("mean_reward", "ci_low", "ci_high"))
        estimate, size = np.average(rewards, weights=weights), weights.sum() ** 2 / (weights**2).sum()
        rewards = estimate + weights / weights.mean() * (rewards - estimate)
    groups = [menu["group"] for menu in menus] if menus[0]["group"] else None
    low, high = mean_interval(rewards.tolist(), bounds, groups=groups, known=size)
    return {"mean_reward": float(rewards.mean()), "ci_low": low, "ci_high": high}


def _milliseconds(policy: Policy, rows: Sequence[Row]) -> float:
    """The median time of a request that comes alone."""
    times: list[float] = []
    for row in rows[:: max(1, len(rows) // _TIMED_REQUESTS)]:
        start = time.perf_counter()
        list(policy.decide([row]))
        times.append(time.perf_counter() - start)
        if sum(times) > _TIMED_SECONDS:
            break
    return 1000 * median(times)
