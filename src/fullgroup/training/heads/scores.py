"""A frozen head with many seeds, of which only the scores are kept."""

from collections.abc import Iterator
from dataclasses import replace
from pathlib import Path

import numpy as np
import torch

from fullgroup.config.grids import point_name
from fullgroup.models.encoders.embeddings import Embeddings
from fullgroup.store.records import Row
from fullgroup.training.checkpoints import checkpoint_rows
from fullgroup.training.grids import grid_rows
from fullgroup.training.heads.fit import training_rows
from fullgroup.training.heads.menus import HeadMenus, Worth
from fullgroup.training.heads.problem import Problem
from fullgroup.training.heads.search import search
from fullgroup.training.heads.settings import ScoreSettings
from fullgroup.training.settings import GridSettings


def score_heads(run: ScoreSettings, menus: HeadMenus, record: Path) -> dict[str, list[Row]]:
    """Rows by kind of record. The `grid` has each setting of the search on its own."""
    train, dev, test = map(Embeddings(record).embed, menus.texts(run.arm.train_questions)[1])
    menus = replace(menus, train=menus.train[: run.arm.train_questions])
    training, choices, points = [], list[Row](), []
    for seed in run.seeds:
        problem, who = (
            Problem(menus, train, run.arm, seed, counts_calls=True),
            {"arm": run.name, "seed": seed},
        )
        fitted = search(problem, *(problem.features(torch.from_numpy(own)) for own in (train, dev)))
        training += training_rows(who, fitted)
        who |= {"step": fitted.step, "decoding": "argmax"}
        choices += (who | choice for choice in _choices(problem, fitted.weights, menus, test))
        for (rate, bonus), scores in fitted.each.items():
            point = point_name(run.name, {"entropy_bonus": bonus, "learning_rate": rate})
            points += checkpoint_rows(point, seed, scores, [])
    grid = GridSettings(name=run.name, points=list(dict.fromkeys(row["arm"] for row in points)))
    return {"training": training, "choices": choices, "grid": grid_rows(grid, points) if points else []}


def _choices(problem: Problem, weights: torch.Tensor, menus: HeadMenus, vectors: np.ndarray) -> Iterator[Row]:
    offered = Worth.of(menus.test, "rewards", problem.entries)
    entries = problem.chosen(weights, vectors, offered, np.arange(len(vectors)))
    for row, entry in zip(menus.test, entries, strict=True):
        text, asked = problem.entries[entry], {key: row[key] for key in ("suite", "split", "question_id")}
        yield asked | {"subset": row["candidates"].index(text) if text in row["candidates"] else 0}
