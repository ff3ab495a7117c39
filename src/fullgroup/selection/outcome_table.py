"""Reads outcome records as one row for each question: right and wrong, or grades between."""

from collections.abc import Iterable, Mapping
from typing import Any

import numpy as np

Key = tuple[str, str, str]


def question_key(row: Mapping[str, Any]) -> Key:
    return row["suite"], row["split"], row["question_id"]


def correct_by_question(outcomes: Iterable[Mapping[str, Any]]) -> dict[Key, np.ndarray]:
    found: dict[Key, dict[int, float]] = {}
    for row in outcomes:
        found.setdefault(question_key(row), {})[row["subset"]] = (
            row["correct"] if row.get("grade") is None else row["grade"]
        )
    return {key: np.array([row[subset] for subset in range(len(row))]) for key, row in found.items()}
