"""The records and context that a user's table reads."""

from collections.abc import Mapping, Sequence
from dataclasses import replace

from fullgroup.analysis.declarations.table import Needs
from fullgroup.analysis.own_sql import VIEWS, OwnQuery
from fullgroup.errors import UserError
from fullgroup.store.pack import PACKED_KINDS, Record

_LIKE = {"selection": "selection_accuracy", "tasks": "task_results", "dining": "dining_rewards"}
"""The table whose records and context each section's view reads."""


def own_needs(name: str, query: OwnQuery, records: Sequence[Record], built_in: Mapping[str, Needs]) -> Needs:
    """Beside a section's view, a kind of record is that section's. Otherwise it is the whole study's."""
    needs = Needs([])
    if query.view:
        section = VIEWS[query.view]
        if _LIKE[section] not in built_in:
            raise UserError(f"it reads {query.view}, and this study has no `{section}`")
        needs = built_in[_LIKE[section]]
        records = [record for record in records if record.tags.get("section", section) == section]
    named = [record for record in records if record.kind in query.kinds]
    return replace(needs, name=name, records=needs.records + named, optional=(*needs.optional, *query.kinds))


def not_packed(query: OwnQuery, needs: Needs) -> str | None:
    """What the table reads that a pack leaves out."""
    if kinds := sorted({*query.kinds} - PACKED_KINDS):
        return kinds[0]
    of_tasks = any(one.kind == "choices" and one.tags.get("section") == "tasks" for one in needs.records)
    columns = [name for name in ("probabilities", "mass") if name in query.columns]
    return f"the {columns[0]} of a task's choices" if of_tasks and columns else None
