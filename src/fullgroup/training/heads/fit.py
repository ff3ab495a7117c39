"""One run of a head: the search, the tuning if it is asked for, and the test of what dev keeps."""

import logging
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from pathlib import Path

import numpy as np
import torch

from fullgroup.errors import UserError
from fullgroup.models.encoders.embeddings import Embeddings
from fullgroup.models.encoders.spec import EncoderSpec, count_parameters
from fullgroup.models.hub.handle import ModelHandle
from fullgroup.policies.calibration import with_dev
from fullgroup.policies.head_files import HeadFile, LinearHead, add_encoder, directions
from fullgroup.store.atomic import atomic
from fullgroup.store.records import Row
from fullgroup.store.schemas import KINDS
from fullgroup.store.workspace import Workspace
from fullgroup.training.checkpoints import checkpoint_rows
from fullgroup.training.heads.menus import HeadMenus
from fullgroup.training.heads.problem import Problem
from fullgroup.training.heads.search import Fitted, search
from fullgroup.training.settings import TrainSettings
from fullgroup.training.trackers import Send

log = logging.getLogger(__name__)

_PROMPTS_OF_A_MEAN = 40
"""A tuned encoder embeds only so many training prompts again for each entry's mean."""


@dataclass(frozen=True)
class Records:
    training: list[Row]
    checkpoints: list[Row]
    heads: list[Row]
    choices: Iterator[Row]
    """On test."""


def fit_head(
    run: TrainSettings,
    menus: HeadMenus,
    record: Path,
    model: ModelHandle,
    workspace: Workspace,
    folder: Path,
    start: Path | None = None,
    send: Send = lambda rows: None,
) -> Records:
    """From the `record` of embeddings to a `folder` that `Policy` loads. `start` is such a folder too."""
    arm, spec, embeddings = run.arm, EncoderSpec.of(model.folder, model.settings), Embeddings(record)
    reads_system, (train, dev, test) = menus.texts(arm.train_questions)
    menus = replace(menus, train=menus.train[: arm.train_questions])
    embed, vectors = embeddings.embed, embeddings.embed(train)
    problem = Problem(menus, vectors, arm, run.seed)
    features = [problem.features(torch.from_numpy(own)) for own in (vectors, embed(dev))]
    fitted = search(problem, features[0], features[1], _start(problem, start) if start else None)
    del features
    send(fitted.log)
    frozen, tuning, rows = fitted, None, np.arange(len(train))
    chosen = problem.chosen(frozen.weights, vectors, problem.rewards, rows)

    if arm.tune_epochs and arm.learns and problem.is_perfect(frozen.score):
        log.info("no policy can do better on dev, so the encoder is not tuned")
    elif arm.tune_epochs and arm.learns:
        from fullgroup.training.heads.tuning import Tuning  # which imports transformers

        tuning = Tuning(problem, frozen, model, spec, workspace)
        fitted = tuning.run(train, dev, send)
    picked = _picked(frozen, fitted)
    if tuning and picked["is_tuned"]:
        rows = np.concatenate([rows[chosen == entry][:_PROMPTS_OF_A_MEAN] for entry in np.unique(chosen)])
        embed, vectors = tuning.embed, tuning.embed([train[row] for row in rows])
        chosen = problem.chosen(fitted.weights, vectors, problem.rewards, rows)

    base = {"source": model.settings.source, "revision": model.revision} if model.origin == "hub" else {}
    about = HeadFile(
        entries=problem.entries, encoder=spec, reads_system=reads_system, base=base, picked=picked
    )
    head = LinearHead(about, *problem.folded(fitted.weights), _means(vectors, chosen, len(problem.entries)))
    log_q, familiarity, _ = zip(*head.scores(menus.dev, embed(dev)), strict=True)
    rewards = None if run.prompt else [row["rewards"] for row in menus.dev]
    with atomic(folder) as temporary:
        head.write(temporary)
        with_dev(menus.saved, fitted.score, log_q, rewards, familiarity).write(temporary)
        if tuning and picked["is_tuned"]:
            tuning.save_encoder(temporary)
        add_encoder(model, temporary, weights=not picked["is_tuned"])

    checkpoints = checkpoint_rows(run.name, run.seed, fitted.scores, fitted.log)
    who = {"arm": run.name, "seed": run.seed}
    lengths = {
        "max_tokens": spec.max_tokens,
        "prompts": len(embeddings.cut),
        "cut_prompts": sum(embeddings.cut),
    }
    operations = 2.0 * (count_parameters(model.folder) * embeddings.tokens(test) + head.weight.size)
    choices = _choices(run, fitted.step, head, menus.test, embed(test), operations)
    return Records(training_rows(who, fitted), checkpoints, [who | picked | lengths], choices)


def training_rows(who: Row, fitted: Fitted) -> list[Row]:
    kept = KINDS["training"].schema.names  # what a user's objective adds goes to trackers only
    return [who | {key: value for key, value in row.items() if key in kept} for row in fitted.log]


def _start(problem: Problem, folder: Path) -> torch.Tensor:
    head = LinearHead.read(folder)
    if head.about.entries != problem.entries:
        raise UserError(
            f"the head in {folder} has other entries than this arm, which starts from it; "
            "give both the same `train_questions`"
        )
    return problem.unfolded(head.weight, head.bias)


def _picked(frozen: Fitted, kept: Fitted) -> Row:
    tuned = max((score[0] for step, score in kept.scores.items() if step not in frozen.scores), default=None)
    picked: Row = {
        "learning_rate": frozen.learning_rate,
        "entropy_bonus": frozen.entropy_bonus,
        "updates": frozen.step,
    }
    picked |= {"frozen_score": frozen.score, "tuned_score": tuned, "is_tuned": kept.step != frozen.step}
    log.info(
        "dev picks: %s", ", ".join(f"{name} {value}" for name, value in picked.items() if value is not None)
    )
    return picked


def _means(vectors: np.ndarray, chosen: np.ndarray, entries: int) -> np.ndarray:
    """One prompt's worth of the overall mean stands in where an entry has few prompts, or none."""
    units = torch.from_numpy(directions(vectors))
    sums = units.mean(0).repeat(entries, 1).index_add_(0, torch.from_numpy(chosen), units)
    return directions(sums.numpy())


def _choices(
    run: TrainSettings,
    step: int,
    head: LinearHead,
    rows: Sequence[Row],
    vectors: np.ndarray,
    operations: np.ndarray,
) -> Iterator[Row]:
    who = {"arm": run.name, "seed": run.seed, "step": step, "decoding": "argmax", "library": run.library}
    for row, (log_q, familiarity, _), cost in zip(rows, head.scores(rows, vectors), operations, strict=True):
        q = np.exp(log_q)
        found = {
            "subset": run.subset(int(log_q.argmax())),
            "probabilities": q,
            "mass": q if run.library else None,
        }
        asked = {column: row[column] for column in ("suite", "split", "question_id")}
        yield who | asked | found | {"familiarity": familiarity, "operations": cost}
