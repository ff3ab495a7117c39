"""Scores a selector's checkpoint: by dev accuracy, and among equals by fewer tools."""

from collections import defaultdict
from collections.abc import Iterable
from pathlib import Path

from fullgroup.selection.outcome_table import marks_by_question, question_key
from fullgroup.store.records import Row, iter_rows
from fullgroup.training.checkpoints import DevScores, mean_scores


def selector_scores(choices: Path, outcomes: Iterable[Row]) -> DevScores:
    correct = marks_by_question(outcomes)
    by_step = defaultdict(list)
    for row in iter_rows(choices, ["step", "suite", "split", "question_id", "subset"]):
        by_step[row["step"]].append((correct[question_key(row)][row["subset"]], -row["subset"].bit_count()))
    return mean_scores(by_step)
