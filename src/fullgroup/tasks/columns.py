"""Tells which columns of a table hold its prompts and its labels, for a file that comes without a config."""

from collections.abc import Callable
from statistics import fmean
from typing import Any

from fullgroup.errors import UserError
from fullgroup.readers.tables import InputTable
from fullgroup.tasks.loading import USUAL_COLUMNS

_NAMES = {
    "prompt": "text request query question utterance sentence message input body content",
    "label": "labels intent intents category categories class target topic tag tags route",
}
ALL_NAMES = [
    *(name for names in USUAL_COLUMNS.values() for name in names),
    *" ".join(_NAMES.values()).split(),
]
_SAMPLE = 2000


def find_columns(table: InputTable, given: dict[str, Any]) -> dict[str, Any]:
    """A task's `columns`. Those of `given` stand, and must be there."""
    found = {
        role: [*map(table.column, name)] if isinstance(name, list) else table.column(name)
        for role, name in given.items()
        if name
    }
    if "prompt" not in found:
        found["prompt"] = _only(table, "prompt", found, _is_text)
    has_rewards = table.find("rewards") or (table.find("candidate") and table.find("reward"))
    if not (found.keys() & {"label", "menu", "candidate", "reward", "candidates", "rewards"} or has_rewards):
        found["label"] = _only(table, "label", found, _is_label)
    if "label" not in found and (propensity := table.find("propensity")):
        found.setdefault("propensity", propensity)
    return found


def _only(table: InputTable, role: str, found: dict[str, Any], fits: Callable[[list[Any]], bool]) -> str:
    """By its usual name; or as the only one with a name that is common for it; or with such cells."""
    taken = {*map(str, found.values()), table.find("split"), table.find(*USUAL_COLUMNS["id"])}
    if (usual := table.find(*USUAL_COLUMNS[role])) and usual not in taken:
        return usual
    named = [column for column in map(table.find, _NAMES[role].split()) if column and column not in taken]
    rows = table.rows[:: max(1, len(table) // _SAMPLE)]
    likely = named or [
        column
        for column in table.columns
        if column in table.distinct - taken
        and fits([cell for row in rows if (cell := row.value(column)) not in (None, "")])
    ]
    if len(likely) != 1:
        other = "; or, if each candidate has a column of rewards, with --reward-columns" * (role == "label")
        raise UserError(
            f"{table.path}: cannot tell which column holds the {role}s; name one of "
            f"{', '.join(map(repr, likely or table.columns)):.300} with --{role}-column{other}"
        )
    return likely[0]


def _is_text(cells: list[Any]) -> bool:
    """Mostly different, and mostly letters."""
    texts = [cell for cell in cells if isinstance(cell, str)]
    is_varied = 2 * len(set(texts)) > len(cells)
    return is_varied and fmean(fmean(map(str.isalpha, text)) for text in texts) > 0.6


def _is_label(cells: list[Any]) -> bool:
    """Each value stands in several rows."""
    return 2 <= len(set(map(str, cells))) <= len(cells) / 3
