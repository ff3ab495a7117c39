"""Scores a policy's checkpoint: by the dev reward of its choices, and among equals by expected reward."""

from collections.abc import Sequence
from itertools import groupby
from operator import itemgetter
from pathlib import Path

from fullgroup.store.choices import menu_probabilities
from fullgroup.store.records import Row, iter_rows
from fullgroup.tasks.logged import Values
from fullgroup.training.checkpoints import DevScores


def task_scores(choices: Path, rewards: Sequence[Row]) -> DevScores:
    """`choices` is a sweep's record, which lists one checkpoint after another."""
    values, sizes = Values(rewards), {row["question_id"]: len(row["rewards"]) for row in rewards}
    scores: DevScores = {
        step: (values.of((row["question_id"], row["subset"]) for row in rows),)
        for step, rows in groupby(iter_rows(choices, ["step", "question_id", "subset"]), itemgetter("step"))
    }
    best = max(scores.values())
    tied = [step for step, score in scores.items() if score == best]
    if len(tied) == 1:
        return scores

    def policy(row: Row) -> list[float] | int | None:
        if not row["probabilities"]:
            return row["subset"]
        return menu_probabilities(row, sizes[row["question_id"]]).tolist()

    columns = ["step", "question_id", "subset", "probabilities", "entries"]
    for step, rows in groupby(iter_rows(choices, columns, step=tied), itemgetter("step")):
        scores[step] += (values.of((row["question_id"], policy(row)) for row in rows),)
    return scores
