"""Which tables a study has, and which records and settings each one reads."""

from collections.abc import Sequence

from fullgroup.analysis.catalog import SECTIONS, TABLES
from fullgroup.config.study import Study
from fullgroup.plan.tables.dining import dining_tables
from fullgroup.plan.tables.needs import Needs
from fullgroup.plan.tables.selection import selection_tables
from fullgroup.plan.tables.tasks import task_tables
from fullgroup.store.pack import Record


def table_needs(config: Study, records: Sequence[Record]) -> dict[str, Needs]:
    """The tables that these records allow, in the report's order."""
    of = {section: [r for r in records if r.tags.get("section") == section] for section in SECTIONS}
    found: list[Needs] = []
    if config.selection and of["selection"]:
        found += selection_tables(config.selection, of["selection"])
    if config.dining and of["dining"]:
        found += dining_tables(config.dining, of["dining"])
    if of["tasks"]:
        found += task_tables(config.tasks, of["tasks"])
    named = {needs.name: needs for needs in found if needs.records}
    return {name: named[name] for name in TABLES if name in named}
