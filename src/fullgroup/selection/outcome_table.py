"""Reads outcome records as one row for each question: right and wrong, or grades between."""

from collections.abc import Iterable, Mapping
from typing import Any

import numpy as np

Key = tuple[str, str, str]


def question_key(row: Mapping[str, Any]) -> Key:
    return row["suite"], row["split"], row["question_id"]


def mark(outcome: Mapping[str, Any]) -> float:
    return outcome["correct"] if outcome.get("grade") is None else outcome["grade"]


def marks_by_question(outcomes: Iterable[Mapping[str, Any]]) -> dict[Key, dict[int, float]]:
    """By subset."""
    found: dict[Key, dict[int, float]] = {}
    for row in outcomes:
        found.setdefault(question_key(row), {})[row["subset"]] = mark(row)
    return found


def correct_by_question(outcomes: Iterable[Mapping[str, Any]]) -> dict[Key, np.ndarray]:
    """In the menu's order."""
    found = marks_by_question(outcomes)
    return {key: np.array([row[subset] for subset in sorted(row)]) for key, row in found.items()}
