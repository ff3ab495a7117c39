"""Refuses a task whose results would mislead: an ignored setting, unlearnable labels, a one-sided log."""

import logging
from collections import Counter
from collections.abc import Collection, Mapping, Sequence

from fullgroup.config.tasks import Task
from fullgroup.errors import UserError
from fullgroup.tasks.layouts import RawMenu

log = logging.getLogger(__name__)

_LAYOUTS = {
    "labels": "a label in each row",
    "rows": "a row for each candidate",
    "columns": "a column for each candidate",
    "lists": "lists of rewards",
}
_PLACEHOLDERS = {"-1", "-1.0", "-100", "?", "-"}
"""What published test splits have in place of their labels."""
MOST_CERTAIN = 0.01
"""The share of a log's decisions that may have left nothing to chance, and so the most that they can bias."""
_DRAWS_EACH = 20


def refuse_unused_keys(task: Task, layouts: Collection[str], where: object) -> None:
    """A key must bear on the layout of one of the task's files."""
    rewarded = ("rows", "columns", "lists")
    for key, value, users in (
        ("labels", task.labels, ("labels", "rows") if task.is_logged else ("labels",)),
        ("other_labels", task.other_labels, ("labels",)),
        ("label_separator", task.label_separator, ("labels",)),
        ("label_joiner", task.label_joiner, ("labels",)),
        ("logging", task.logging, rewarded),
        ("decimal", task.decimal, rewarded),
        ("columns.propensity", task.columns.propensity, rewarded),
    ):
        if value and set(layouts).isdisjoint(users):
            found = " or ".join(_LAYOUTS[layout] for layout in sorted(layouts))
            raise UserError(
                f"{where}: `{key}` has no effect on a file with {found}; remove the key, or say under "
                "`columns` what the file holds"
            )


def refuse_unexplored(menus: Sequence[RawMenu]) -> None:
    """Weighing by propensities tells what a candidate is worth only where it could have been chosen."""
    odds = {menu.rows[0]: [p for p in menu.propensities or () if p] for menu in menus if None in menu.rewards}
    if not (odds := {row: own for row, own in odds.items() if own}):
        return
    remedy = "no estimate can be made of another choice there; keep only decisions that were drawn at random"
    # Where a row knows several rewards, one candidate may always be tried, and the others at times.
    is_single = all(len(own) == 1 for own in odds.values())
    certain = [row for row, own in odds.items() if min(own) == 1]
    if len(certain) == len(odds) or (is_single and len(certain) > MOST_CERTAIN * len(menus)):
        raise certain[0].error(
            f"the log never explores in {len(certain):,} of its {len(menus):,} decisions, whose propensity "
            f"is 1, so {remedy}"
        )
    if is_single and min(map(min, odds.values())) > 0.5:
        raise next(iter(odds)).error(
            f"the log never explores: each propensity is over 0.5, so it took only its favourites, and "
            f"{remedy}"
        )
    offered = Counter(text for menu in menus for text in menu.candidates)
    for menu in menus:
        for text, reward in zip(menu.candidates, menu.rewards, strict=True):
            if reward is not None:
                offered.pop(text, None)
    for text, count in offered.items():
        if count > _DRAWS_EACH * max(len(menus[0].candidates), 2):
            raise UserError(
                f"{menus[0].rows[0].table.path}: the log never chooses {text!r:.60}, which is on {count:,} "
                "menus, so no estimate can be made of it; take it off the menu"
            )


def refuse_unseen_labels(split: str, rows: Mapping[str, frozenset[str]], known: Collection[str]) -> None:
    """`rows` has the labels at each place in the files. A few rare labels are a fact of the task."""
    remedy = "if its labels are hidden, leave those rows out, and the split is drawn from the training rows"
    if known and not any(rows.values()):
        raise UserError(f"{next(iter(rows))}: no row of the {split} split has a label; {remedy}")
    unseen = {where: min(own) for where, own in rows.items() if own and own.isdisjoint(known)}
    if not unseen:
        return
    counts = Counter(unseen.values())
    label = max(counts, key=lambda label: (label in _PLACEHOLDERS, counts[label], label))
    facts = (
        f"{next(where for where, own in unseen.items() if own == label)}: {len(unseen):,} of the "
        f"{len(rows):,} rows of the {split} split have a label that no training row has, such as {label!r}"
    )
    if label in _PLACEHOLDERS or len(unseen) > sum(map(bool, rows.values())) / 2:
        raise UserError(f"{facts}; spell the splits' labels alike, or {remedy}")
    log.warning("%s", facts)
