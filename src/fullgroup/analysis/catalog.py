"""Every table and figure that a study can have, in the report's order."""

from typing import Any

from fullgroup.analysis.columns import COLUMNS
from fullgroup.analysis.declarations import dining, selection, tasks
from fullgroup.analysis.declarations.figures import FIGURES
from fullgroup.analysis.declarations.table import Table

__all__ = ["FIGURES", "SECTIONS", "TABLES"]

SECTIONS = {"selection": "Tool selection", "dining": "Dining philosophers", "tasks": "Your tasks"}
TABLES: dict[str, Table[Any]] = {}


def _add(section: str, table: Table[Any]) -> None:
    if TABLES.setdefault(table.name, table) is not table:
        raise ValueError(f"the table {table.name} is declared twice")
    table.section = section
    for name, column in table.new_columns.items():
        if COLUMNS.setdefault(name, column) != column:
            raise ValueError(f"the column {name} of {table.name} has another meaning elsewhere")
    if unknown := [name for name in table.columns if name not in COLUMNS]:
        raise ValueError(f"the column {unknown[0]} of {table.name} needs an entry in its `new_columns`")


for _section, _module in zip(SECTIONS, (selection, dining, tasks), strict=True):
    for _table in _module.TABLES:
        _add(_section, _table)
