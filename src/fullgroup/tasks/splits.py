"""Train, dev and test splits that do not depend on the order of the file's rows."""

import logging
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from typing import TypeVar

from scipy.cluster.hierarchy import DisjointSet

from fullgroup.errors import UserError
from fullgroup.randomness import derive_seed
from fullgroup.readers.tables import InputRow
from fullgroup.store.fingerprint import digest
from fullgroup.store.records import Row

log = logging.getLogger(__name__)

SPLITS = {
    **dict.fromkeys(["train", "training"], "train"),
    **dict.fromkeys(["dev", "development", "val", "valid", "validation"], "dev"),
    **dict.fromkeys(["test", "testing"], "test"),
}


@dataclass(frozen=True)
class SplitItem:
    """What splitting needs to know of a menu or a question."""

    id: str
    prompt: object
    group: str | None
    split: str | None
    """The split that the file gives it."""
    where: str


Item = TypeVar("Item", bound=SplitItem)


def split_in(row: InputRow, column: str | None) -> str | None:
    split = row.text(column) if column else None
    if split and split.lower() not in SPLITS:
        raise row.error(f"{column} is {split!r}; expected train, dev or test")
    return split and SPLITS[split.lower()]


def without_repeats(menus: Sequence[Item]) -> list[Item]:
    """A prompt that is given in several splits stays in the last of them."""
    ranks = [{"dev": 1, "test": 2}.get(str(menu.split), 0) for menu in menus]
    prompts = [digest(menu.prompt) for menu in menus]
    last = dict(sorted(zip(prompts, ranks, strict=True)))
    kept = [menu for menu, prompt, rank in zip(menus, prompts, ranks, strict=True) if rank == last[prompt]]
    if len(kept) < len(menus):
        log.warning("%d prompts are left out, since a later split has them", len(menus) - len(kept))
    return kept


def assign_splits(menus: Sequence[SplitItem], dev: float, test: float, seed: int) -> dict[str, str]:
    """Each menu's split, by id. Splits that the file gives are kept, and the others are drawn from train."""
    _check_given(menus)
    splits = {menu.id: menu.split or "train" for menu in menus}
    wanted = {name: share for name, share in (("test", test), ("dev", dev)) if name not in splits.values()}
    pool = _groups([menu for menu in menus if splits[menu.id] == "train"])
    if len(pool) <= len(wanted):
        raise UserError(
            f"{' and '.join(['train', *wanted])} need a group of prompts each, and there are {len(pool)} "
            "to draw from; add different prompts, group them by a column with more values, or give each "
            "its split in a column"
        )
    pool.sort(key=lambda ids: derive_seed("split", seed, min(ids)))
    for left, (name, share) in enumerate(wanted.items()):
        for key in _take(pool, share * len(menus), keep=len(wanted) - left):
            splits[key] = name
    return splits


def _take(pool: list[set[str]], target: float, keep: int) -> set[str]:
    """Removes groups that bring the count nearer the target: at least one, and never the last `keep`."""
    taken: set[str] = set()
    rest: list[set[str]] = []
    for index, ids in enumerate(pool):
        if len(taken) + len(ids) / 2 <= target and len(rest) + len(pool) - index > keep:
            taken |= ids
        else:
            rest.append(ids)
    if not taken:
        taken = min(rest, key=len)
        rest.remove(taken)
    pool[:] = rest
    return taken


def _groups(menus: Sequence[SplitItem]) -> list[set[str]]:
    """Ids that must share a split: those of one group, and those of equal prompts."""
    joined = DisjointSet(menu.id for menu in menus)
    first: dict[tuple[str, str], str] = {}
    for menu in menus:
        for key in [("prompt", digest(menu.prompt)), *([("group", menu.group)] if menu.group else [])]:
            joined.merge(first.setdefault(key, menu.id), menu.id)
    return joined.subsets()


def _check_given(menus: Sequence[SplitItem]) -> None:
    groups: dict[str, SplitItem] = {}
    for menu in menus:
        if menu.group and (other := groups.setdefault(menu.group, menu)).split != menu.split:
            raise UserError(
                f"{menu.where}: the group {menu.group!r} is in {menu.split} here, and in {other.split} at "
                f"{other.where}; correct the split column, or drop group_by"
            )


def cluster_rows(suite: str, tested: Iterable[SplitItem]) -> Iterator[Row]:
    """Rows of `clusters`: by group, or else by prompt. They are packed, so a cluster is only a number."""
    numbers: dict[str, int] = {}
    for item in tested:
        cluster = numbers.setdefault(item.group or digest(item.prompt), len(numbers))
        yield {"suite": suite, "question_id": item.id, "cluster": cluster}
