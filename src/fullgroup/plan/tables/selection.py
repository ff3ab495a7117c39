"""What the tables of the `selection` section read."""

from collections.abc import Sequence

from fullgroup.analysis.declarations.selection import TABLES
from fullgroup.analysis.declarations.selection_study import SelectionStudy
from fullgroup.analysis.declarations.table import Needs, needs_of
from fullgroup.config.selection import Selection
from fullgroup.store.pack import Record


def selection_tables(section: Selection, records: Sequence[Record]) -> list[Needs]:
    return needs_of(TABLES, SelectionStudy(section, records))
