"""What a sweep keeps of a large menu's probabilities, and reading that back."""

from pathlib import Path

import numpy as np

from fullgroup.store.records import Row, iter_rows

KEPT_ENTRIES = 16


def shortened(choice: Row) -> Row:
    """With the likeliest entries only. Those are enough to break a tie, and to fit a temperature."""
    q = np.asarray(choice["probabilities"])
    if len(q) <= KEPT_ENTRIES:
        return choice
    entries = np.argsort(-q, kind="stable")[:KEPT_ENTRIES]
    return choice | {"entries": entries.tolist(), "probabilities": q[entries].tolist(), "mass": None}


def menu_probabilities(choice: Row, size: int) -> np.ndarray:
    """Of each of the menu's `size` entries. Those that were not kept share the rest evenly."""
    kept = np.asarray(choice["probabilities"])
    if (entries := choice.get("entries")) is None:
        return kept
    q = np.full(size, max(0.0, 1 - kept.sum()) / (size - len(kept)))
    q[entries] = kept
    return q


def read_step(choices: Path, step: int) -> list[Row]:
    """One checkpoint's rows of a sweep."""
    return list(iter_rows(choices, step=[step]))
