"""A task's best policy on dev, and the `results.json` that its folder has for the report."""

import json
import shutil
from collections.abc import Sequence
from pathlib import Path
from typing import Any, NamedTuple, Self

import numpy as np

from fullgroup.config.policies import load_policy
from fullgroup.policies.calibration import logs, tempered
from fullgroup.policies.familiarity import FAMILIARITY_FILE, Familiarity
from fullgroup.policies.policy_file import POLICY_FILE, RESULTS_FILE, PolicyFile
from fullgroup.store.atomic import atomic
from fullgroup.store.records import Row, read_rows
from fullgroup.tasks.evaluation import Choice, by_label, miscalibration
from fullgroup.tasks.label_sets import named_sets
from fullgroup.tasks.logged import Values


class Run(NamedTuple):
    method: str
    seed: int | None
    folder: Path
    saved: PolicyFile
    choices: Path
    """Its record on test."""

    @classmethod
    def at(cls, method: str, seed: int | None, folder: Path, choices: Path) -> Self:
        return cls(method, seed, folder, PolicyFile.read(folder / POLICY_FILE), choices)


def best_run(runs: Sequence[Run]) -> Run:
    """Among equals a head, which knows words that training lacked; then `tfidf`; then the first."""

    def merit(run: Run) -> tuple[float, bool, bool]:
        is_small = bool(load_policy(run.saved.policy).open)
        return round(run.saved.dev_score or 0.0, 9), is_small, run.saved.policy != "tfidf"

    return max(runs, key=merit)


def results_of(best: Run, runs: Sequence[Run], test: Sequence[Row]) -> Row:
    """On test and by arg-max, as `Policy` chooses."""
    values, listed, found = Values(test), [], {}
    for run in sorted(runs, key=lambda run: (run is not best, -(run.saved.dev_score or 0.0))):
        by_id = {row["question_id"]: row for row in read_rows([run.choices]) if row["decoding"] == "argmax"}
        rows = [by_id[menu["question_id"]] for menu in test]
        raw, served = (_choices(test, rows, one) for one in (1.0, run.saved.calibration or 1.0))
        listed.append(
            {"method": run.method, "seed": run.seed, "dev_score": run.saved.dev_score}
            | {"mean_reward": values.of((row["question_id"], row["subset"]) for row in rows)}
            | {"calibration_error": miscalibration(served), "uncalibrated_error": miscalibration(raw)}
            | {"kept": _kept(run, test, rows)}
        )
        if run is best:
            found = by_label(served, named_sets(run.saved.prompt_format.candidates))
    return {"policies": listed} | found


def _choices(test: Sequence[Row], rows: Sequence[Row], temperature: float) -> list[Choice]:
    return [
        Choice(menu, row["subset"], q and float(tempered(logs(q), temperature).max()))
        for menu, row in zip(test, rows, strict=True)
        for q in [row["probabilities"]]
    ]


def _kept(run: Run, test: Sequence[Row], rows: Sequence[Row]) -> float:
    if (path := run.folder / FAMILIARITY_FILE).is_file():
        found = list(map(Familiarity.read(path).of, (menu["prompt"] for menu in test)))
    else:
        found = [row["familiarity"] for row in rows]
    return float(np.mean(np.array(found) >= run.saved.abstain_below))


def write_best(run: Run, reading: dict[str, Any], results: Row, folder: Path) -> None:
    """`reading` is today's, since a run is kept when its file is read otherwise and comes out the same."""
    with atomic(folder) as temporary:
        shutil.copytree(run.folder, temporary, ignore=shutil.ignore_patterns(".*"))
        run.saved.model_copy(update={"task": reading}).write(temporary)
        (temporary / RESULTS_FILE).write_text(json.dumps(results, indent=1) + "\n")
