"""What the tables of the `tasks` section read."""

from collections.abc import Mapping, Sequence

from fullgroup.analysis.declarations.table import Needs, needs_of
from fullgroup.analysis.declarations.tasks import TABLES, TaskStudy
from fullgroup.config.tasks import Task
from fullgroup.store.pack import Record


def task_tables(section: Mapping[str, Task], records: Sequence[Record]) -> list[Needs]:
    return needs_of(TABLES, TaskStudy(section, records))
