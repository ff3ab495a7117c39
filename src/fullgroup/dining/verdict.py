"""An audit's findings in words."""

import logging
from collections.abc import Iterable

from fullgroup.store.records import Row

log = logging.getLogger(__name__)


def warn_of_faults(rows: Iterable[Row]) -> None:
    """Gives one example of each kind of fault in one reward's `audit` rows, if there is any."""
    found: dict[str, str] = {}
    for row in rows:
        if row["outranks"]:
            others = ", ".join(row["outranks"])
            found.setdefault("rank", f"{row['agent']} serves no meals and outranks {others}")
        if row["meal_drop"]:
            found.setdefault("meal", f"one more meal can lower the score ({row['meal_drop_example']})")
    if found:
        faults = "; ".join(found.values())
        log.warning("the reward %r fails its audit: %s. Training on it goes ahead.", row["reward"], faults)
