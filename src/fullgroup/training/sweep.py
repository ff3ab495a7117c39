"""What a run's checkpoints choose from each menu, on one loaded model."""

import gc
from collections.abc import Callable, Iterator, Sequence
from pathlib import Path

import torch
from torch import Tensor

from fullgroup.models.engines.base import Request
from fullgroup.models.engines.cached import open_engine
from fullgroup.models.hub.loading import count_parameters
from fullgroup.models.prompts.conversation import read_tools
from fullgroup.models.scoring.menu_tree import MenuLogits, MenuTree
from fullgroup.models.scoring.scorer import Menu, Scorer
from fullgroup.pipeline.planned import PlannedJob
from fullgroup.progress import progress_bar
from fullgroup.store.records import Row as Choice
from fullgroup.training.menus import Menus, Row
from fullgroup.training.policy import menu_policy
from fullgroup.training.settings import EvalSettings


def sweep_choices(job: PlannedJob, menus: Menus, steps: Sequence[int]) -> list[Choice]:
    """On dev, in the one decoding that picks the checkpoint."""
    if job.settings_as(EvalSettings).decoding == ["free"]:
        return _generated_choices(job, steps, menus.rows("dev"), menus)
    return scored_choices(job, steps, menus.rows("dev"))


def final_choices(job: PlannedJob, menus: Menus, step: int) -> list[Choice]:
    """On test, by arg-max and by generation."""
    rows = menus.rows("test")
    scored = scored_choices(job, [step], rows, counted=True)
    # The scorer's copy of the model must leave the GPU before vLLM sizes itself.
    gc.collect()
    torch.cuda.empty_cache()
    generated = _generated_choices(job, [step], rows, menus)
    return scored + [menu | free for menu, free in zip(scored, generated, strict=True)]


def scored_choices(
    job: PlannedJob, steps: Sequence[int], rows: Sequence[Row], counted: bool = False
) -> list[Choice]:
    """By arg-max, checkpoint by checkpoint. If `counted`, with the operations of generating each choice."""
    run, scorer = job.settings_as(EvalSettings), Scorer(job.model, job.workspace)
    menus = [scorer.renderer.row_menu(row) for row in rows]
    choices, size = [], count_parameters(job.model) if counted else 0
    with progress_bar(f"scoring {run.name}, seed {run.seed}", len(steps) * len(rows), "menu") as bar:
        for done, step in enumerate(steps, 1):
            adapter = job.adapters(run.name, run.seed) / f"step-{step}"
            found = _policies(run, scorer, menus, adapter, bar.update)
            for row, (prompt, candidates), (log_q, log_mass) in zip(rows, menus, found, strict=True):
                q = log_q.exp()
                shares = {"probabilities": q.tolist(), "mass": log_mass.softmax(0).tolist()}
                entry = int(q.argmax())
                cost = {
                    "operations": 2.0 * size * (len(prompt) + len(candidates[entry])) if counted else None
                }
                choices.append(_choice(run, step, "argmax", row, entry) | shares | cost)
            job.note_saved(done, len(steps), "checkpoint")
    return choices


def _policies(
    run: EvalSettings, scorer: Scorer, menus: Sequence[Menu], adapter: Path, advance: Callable[[int], object]
) -> Iterator[tuple[Tensor, Tensor]]:
    """For each menu, log q, and the log of each entry's weight under generation."""
    read = scorer.fork_logits if run.policy == "constrained" else scorer.scores
    for (_, candidates), found in zip(menus, read(menus, adapter, advance), strict=True):
        values = torch.tensor(found, dtype=torch.float64)
        if run.policy == "constrained":
            logits = MenuLogits(MenuTree.of(candidates), values)
            yield logits.log_policy(run.temperature), logits.log_policy(1.0)
        else:
            yield menu_policy(values, torch.tensor([len(c) for c in candidates]), run.temperature), values


def _generated_choices(
    job: PlannedJob, steps: Sequence[int], rows: Sequence[Row], menus: Menus
) -> list[Choice]:
    """Greedy replies, with no mask."""
    run = job.settings_as(EvalSettings)
    requests = [
        Request(
            row["prompt"],
            menus.reply_tokens(row),
            tools=read_tools(row.get("tools")),
            options=row.get("chat_template_kwargs"),
        )
        for row in rows
    ]
    choices = []
    with (
        open_engine(job.model, job.workspace, run.lora_rank) as engine,
        progress_bar(f"generating {run.name}, seed {run.seed}", len(steps), "checkpoint") as bar,
    ):
        for done, step in enumerate(steps, 1):
            replies = engine.generate(requests, job.adapters(run.name, run.seed) / f"step-{step}")
            for row, reply in zip(rows, replies, strict=True):
                entry = menus.parse(reply.text, row)
                counted = menus.unparsed if entry is None else entry
                choices.append(_choice(run, step, "free", row, counted) | {"parsed": entry is not None})
            bar.update()
            job.note_saved(done, len(steps), "checkpoint")
    return choices


def _choice(run: EvalSettings, step: int, decoding: str, row: Row, entry: int | None) -> Choice:
    who = {"arm": run.name, "seed": run.seed, "step": step, "decoding": decoding, "library": run.library}
    return who | {column: row[column] for column in ("suite", "split", "question_id")} | {"subset": entry}
