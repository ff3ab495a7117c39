"""What a run's checkpoints choose from each menu, on one loaded model."""

import gc
from collections.abc import Sequence

import torch

from fullgroup.models.conversation import read_tools
from fullgroup.models.engines.base import Request
from fullgroup.models.engines.cached import open_engine
from fullgroup.models.scorer import Scorer
from fullgroup.progress import progress_bar
from fullgroup.store.job import Job
from fullgroup.store.records import Row as Choice
from fullgroup.training.menus import Menus, Row
from fullgroup.training.policy import menu_policy
from fullgroup.training.settings import Choosing

_SPARE_TOKENS = 16


def sweep_choices(job: Job, menus: Menus, steps: Sequence[int]) -> list[Choice]:
    """On dev, in the one decoding that picks the checkpoint."""
    if job.settings_as(Choosing).decoding == ["free"]:
        return _generated_choices(job, steps, menus.rows("dev"), menus)
    return scored_choices(job, steps, menus.rows("dev"))


def final_choices(job: Job, menus: Menus, step: int) -> list[Choice]:
    """On test, in each of the arm's decodings."""
    decoding, rows = job.settings_as(Choosing).decoding, menus.rows("test")
    scored = scored_choices(job, [step], rows)
    choices = list(scored) if "argmax" in decoding else []
    if "free" in decoding:
        # The scorer's copy of the model must leave the GPU before vLLM sizes itself.
        gc.collect()
        torch.cuda.empty_cache()
        generated = _generated_choices(job, [step], rows, menus)
        choices += [menu | free for menu, free in zip(scored, generated, strict=True)]
    return choices


def scored_choices(job: Job, steps: Sequence[int], rows: Sequence[Row]) -> list[Choice]:
    """By arg-max, checkpoint by checkpoint."""
    run, scorer = job.settings_as(Choosing), Scorer(job)
    menus = [scorer.renderer.row_menu(row) for row in rows]
    choices = []
    with progress_bar(f"scoring {run.name}, seed {run.seed}", len(steps) * len(rows), "menu") as bar:
        for done, step in enumerate(steps, 1):
            found = scorer.scores(menus, job.adapters(run.name, run.seed) / f"step-{step}", bar.update)
            for row, (_, candidates), values in zip(rows, menus, found, strict=True):
                scores, lengths = torch.tensor(values, dtype=torch.float64), [len(c) for c in candidates]
                q = menu_policy(scores, torch.tensor(lengths), run.temperature).exp()
                shares = {"probabilities": q.tolist(), "mass": scores.softmax(0).tolist()}
                choices.append(_choice(run, step, "argmax", row, int(q.argmax())) | shares)
            job.note_saved(done, len(steps), "checkpoint")
    return choices


def _generated_choices(job: Job, steps: Sequence[int], rows: Sequence[Row], menus: Menus) -> list[Choice]:
    """Greedy replies. One that does not parse counts as the first entry, which for a selector is no tool."""
    run = job.settings_as(Choosing)
    requests = [
        Request(
            row["prompt"],
            max(map(len, row["candidates"])) + _SPARE_TOKENS,
            tools=read_tools(row.get("tools")),
            options=row.get("chat_template_kwargs"),
        )
        for row in rows
    ]
    choices = []
    with (
        open_engine(job, adapters=True, max_lora_rank=run.lora_rank) as engine,
        progress_bar(f"generating {run.name}, seed {run.seed}", len(steps), "checkpoint") as bar,
    ):
        for done, step in enumerate(steps, 1):
            replies = engine.generate(requests, job.adapters(run.name, run.seed) / f"step-{step}")
            for row, reply in zip(rows, replies, strict=True):
                entry = menus.parse(reply.text, row)
                choices.append(_choice(run, step, "free", row, entry or 0) | {"parsed": entry is not None})
            bar.update()
            job.note_saved(done, len(steps), "checkpoint")
    return choices


def _choice(run: Choosing, step: int, decoding: str, row: Row, entry: int) -> Choice:
    who = {"arm": run.name, "seed": run.seed, "step": step, "decoding": decoding, "library": run.library}
    return who | {column: row[column] for column in ("suite", "split", "question_id")} | {"subset": entry}
