"""A task's menus as a head takes them."""

from collections.abc import Sequence
from itertools import chain, combinations, islice
from pathlib import Path

from fullgroup.models.encoders.text import system_text
from fullgroup.models.prompts.templates import reword, shipped
from fullgroup.policies.policy_file import PolicyFile
from fullgroup.store.records import Row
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
    asked = file_format(dict(settings), {_form(row): row for row in train}.values())
    asked.template = None if template == shipped("task") else template
    saved = PolicyFile(policy=settings.arm.policy, prompt_format=asked, task=task_reading(menus))
    train, dev, test = (worded(template, own) for own in (completed(train, settings.max_weight), dev, test))
    return HeadMenus(
        train, dev, test, saved, label_sets(train[0]["candidates"]) if asked.candidates else None
    )


def _form(row: Row) -> tuple[object, ...]:
    """Rows that are alike in this have the same prompt format."""
    extras = repr((row.get("tools"), row.get("chat_template_kwargs")))
    return id(row["candidates"]), type(row["prompt"]), system_text(row["prompt"]), extras


def label_sets(menu: Sequence[str]) -> dict[str, tuple[int, ...]] | None:
    """Each entry's labels by number, if the menu is one of sets: none, each label, each pair, and so on."""
    for at, pair in enumerate(menu[3:], 3):
        if pair.startswith(menu[1]) and pair.endswith(menu[2]):
            labels, joiner = menu[1:at], pair[len(menu[1]) : len(pair) - len(menu[2])]
            numbers = range(len(labels))
            sets = list(islice(chain.from_iterable(combinations(numbers, n) for n in range(at)), len(menu)))
            if [joiner.join(labels[one] for one in own) for own in sets[1:]] == list(menu[1:]):
                return dict(zip(menu, sets, strict=True))
    return None
