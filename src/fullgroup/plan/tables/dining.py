"""What the tables of the `dining` section read."""

from collections.abc import Sequence

from fullgroup.analysis.declarations.dining import TABLES
from fullgroup.analysis.declarations.dining_study import DiningStudy
from fullgroup.analysis.declarations.table import Needs, needs_of
from fullgroup.config.dining import Dining
from fullgroup.store.pack import Record


def dining_tables(section: Dining, records: Sequence[Record]) -> list[Needs]:
    return needs_of(TABLES, DiningStudy(section, records))
