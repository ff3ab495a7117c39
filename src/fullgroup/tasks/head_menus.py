"""A task's menus as a head takes them."""

from pathlib import Path

from fullgroup.models.prompts.templates import reword, shipped
from fullgroup.policies.policy_file import PolicyFile
from fullgroup.store.records import Row
from fullgroup.tasks.label_sets import label_sets
from fullgroup.tasks.logged import completed
from fullgroup.tasks.menus import read_menus
from fullgroup.tasks.prompt_format import file_format, task_reading
from fullgroup.training.heads.menus import HeadMenus
from fullgroup.training.heads.settings import HeadSettings


def worded(template: str | None, rows: list[Row]) -> list[Row]:
    if template is None or template == shipped("task"):
        return rows
    return [
        row | {"prompt": reword(template, row["prompt"], {"candidates": row["candidates"]})} for row in rows
    ]


def task_menus(settings: HeadSettings, menus: Path, rewards: Path) -> HeadMenus:
    rows, template = read_menus(menus, "train", "dev", "test", rewards=rewards), settings.template
    train, dev, test = ([row for row in rows if row["split"] == split] for split in ("train", "dev", "test"))
    asked = file_format(dict(settings), train)
    asked.template = None if template == shipped("task") else template
    saved = PolicyFile(policy=settings.arm.policy, prompt_format=asked, task=task_reading(menus))
    train, dev, test = (worded(template, own) for own in (completed(train, settings.max_weight), dev, test))
    return HeadMenus(
        train, dev, test, saved, label_sets(train[0]["candidates"]) if asked.candidates else None
    )
