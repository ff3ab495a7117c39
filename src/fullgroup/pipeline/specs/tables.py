"""Which tables a study has, and which records and settings each one reads."""

from collections.abc import Iterable, Sequence

from fullgroup.analysis.catalog import SECTIONS
from fullgroup.analysis.declarations import dining, selection, tasks
from fullgroup.analysis.declarations.dining_study import DiningStudy
from fullgroup.analysis.declarations.selection_study import SelectionStudy
from fullgroup.analysis.declarations.table import Needs, needs_of
from fullgroup.config.grids import SEPARATOR
from fullgroup.config.study import Study
from fullgroup.store.pack import Record


def without_points(records: Iterable[Record]) -> list[Record]:
    return [one for one in records if SEPARATOR not in one.tags.get("arm", one.tags.get("agent", ""))]


def table_needs(config: Study, records: Sequence[Record]) -> dict[str, Needs]:
    """The tables that these records allow, in the report's order. Of a grid they show the picked point."""
    shown = without_points(records)
    of = {section: [r for r in shown if r.tags.get("section") == section] for section in SECTIONS}
    found = (
        needs_of(selection.TABLES, SelectionStudy(config.selection, of["selection"]))
        if config.selection
        else []
    )
    if config.dining:
        found += needs_of(dining.TABLES, DiningStudy(config.dining, of["dining"]))
    found += needs_of(tasks.TABLES, tasks.TaskStudy(config.tasks, of["tasks"]))
    return {needs.name: needs for needs in found}
