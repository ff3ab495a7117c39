"""What a run's checkpoints choose from each menu, on one loaded model."""

import gc
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import Protocol

import pyarrow as pa
import torch

from fullgroup.config.policies import load_policy
from fullgroup.models.engines.base import Request
from fullgroup.models.engines.cached import open_engine
from fullgroup.models.engines.failures import FailureCount
from fullgroup.models.engines.thoughts import after_thinking
from fullgroup.models.hub.handle import ModelHandle
from fullgroup.models.hub.loading import count_parameters, load_config
from fullgroup.models.prompts.conversation import read_tools
from fullgroup.models.prompts.rendering import TokenMenu
from fullgroup.models.scoring.scorer import Scorer
from fullgroup.progress import progress_bar
from fullgroup.store.choices import shortened
from fullgroup.store.records import Row, as_table
from fullgroup.store.workspace import Workspace
from fullgroup.training.settings import EvalSettings


class ReplyReader(Protocol):
    """How a kind of task reads generated replies."""

    unparsed: int | None
    """The entry that a reply counts as if it names none. None earns the menu's lowest reward."""

    def reply_tokens(self, row: Row) -> int:
        """The most that a reply may take."""

    def parse(self, reply: str, row: Row) -> int | None:
        """The entry that a reply names."""


class Checkpoints:
    """From rows of `suite`, `split`, `question_id`, `prompt` and `candidates` to rows of `choices`."""

    def __init__(self, run: EvalSettings, model: ModelHandle, workspace: Workspace, weights: Path) -> None:
        self._run, self._model, self._workspace, self._weights = run, model, workspace, weights
        self._policy = load_policy(run.policy)

    def sweep(self, steps: Sequence[int], rows: Sequence[Row], reader: ReplyReader) -> pa.Table:
        """In the one decoding that picks the checkpoint."""
        if self._run.decoding == ["free"]:
            return as_table("choices", self.generated(steps, rows, reader))
        return as_table("choices", map(shortened, self.scored(steps, rows)))

    def evaluate(self, step: int, rows: Sequence[Row], reader: ReplyReader) -> list[Row]:
        """In each decoding that the policy has."""
        scored = list(self.scored([step], rows, count_operations=True))
        if "free" not in self._policy.decodings:
            return scored
        # The scorer's copy of the model must leave the GPU before vLLM sizes itself.
        gc.collect()
        torch.cuda.empty_cache()
        generated = self.generated([step], rows, reader)
        return scored + [menu | free for menu, free in zip(scored, generated, strict=True)]

    def scored(
        self, steps: Sequence[int], rows: Sequence[Row], count_operations: bool = False
    ) -> Iterator[Row]:
        """By arg-max. The operations are those of generating each choice."""
        run, policy, scorer = self._run, self._policy, Scorer(self._model, self._workspace)
        menus: list[TokenMenu] = []
        for prompt, candidates in policy.encode(enumerate(rows), scorer.renderer, load_config(self._model)):
            # The rows of a task of labels share one menu.
            menus.append((prompt, menus[-1][1] if menus and menus[-1][1] == candidates else candidates))
        size = count_parameters(self._model) if count_operations else 0
        with progress_bar(f"scoring {run.name}, seed {run.seed}", len(steps) * len(rows), "menu") as bar:
            for done, step in enumerate(steps, 1):
                found = policy.cached_scores(scorer, menus, self._weights / f"step-{step}", bar.update)
                for row, (prompt, candidates), scores in zip(rows, menus, found, strict=True):
                    q = policy.log_q(scores, candidates, run.temperature).exp()
                    entry = int(q.argmax())
                    choice = self._choice(step, "argmax", row, entry)
                    choice |= {
                        "probabilities": q.numpy(),
                        "mass": policy.log_mass(scores).softmax(0).numpy(),
                    }
                    if count_operations:
                        choice["operations"] = 2.0 * size * (len(prompt) + len(candidates[entry]))
                    yield choice
                self._workspace.note_saved(done, len(steps), "checkpoint")

    def generated(self, steps: Sequence[int], rows: Sequence[Row], reader: ReplyReader) -> Iterator[Row]:
        """By greedy replies, with no mask."""
        requests = [
            Request(
                row["prompt"],
                reader.reply_tokens(row) + (self._run.thinking_tokens or 0),
                tools=read_tools(row.get("tools")),
                options=row.get("chat_template_kwargs"),
            )
            for row in rows
        ]
        run, failures = self._run, FailureCount(self._model.settings, len(steps) * len(rows))
        with (
            open_engine(self._model, self._workspace, run.lora_rank, failures) as engine,
            progress_bar(f"generating {run.name}, seed {run.seed}", len(steps), "checkpoint") as bar,
        ):
            for done, step in enumerate(steps, 1):
                replies = engine.generate(requests, self._weights / f"step-{step}")
                for row, reply in zip(rows, replies, strict=True):
                    said = after_thinking(reply.text) if run.thinking_tokens else reply.text
                    entry = None if reply.failure else reader.parse(said, row)
                    counted = reader.unparsed if entry is None else entry
                    read = {"parsed": entry is not None, "failure": reply.failure}
                    yield self._choice(step, "free", row, counted) | read
                bar.update()
                self._workspace.note_saved(done, len(steps), "checkpoint")

    def _choice(self, step: int, decoding: str, row: Row, entry: int | None) -> Row:
        run = self._run
        who = {"arm": run.name, "seed": run.seed, "step": step, "decoding": decoding, "library": run.library}
        asked = {column: row[column] for column in ("suite", "split", "question_id")}
        return who | asked | {"subset": run.subset(entry)}
