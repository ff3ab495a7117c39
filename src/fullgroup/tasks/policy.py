"""A user's task as the pipeline takes it."""

import json
import math
from functools import cached_property
from typing import Any

from fullgroup.errors import UserError
from fullgroup.models.hub.loading import load_config, load_tokenizer
from fullgroup.models.prompts.rendering import Renderer
from fullgroup.models.prompts.templates import reword, shipped
from fullgroup.pipeline.planned import PlannedJob
from fullgroup.tasks.logged import completed
from fullgroup.tasks.menus import read_menus
from fullgroup.training.examples import checked_menu
from fullgroup.training.menus import Row
from fullgroup.training.settings import PromptSettings

_SPARE_TOKENS = 4


class TaskMenus:
    unparsed: int | None = None

    def __init__(self, job: PlannedJob) -> None:
        self._job, self._posing = job, job.settings_as(PromptSettings)

    def rows(self, split: str) -> list[Row]:
        if split == "train":
            self._require_scorable()
        return completed(self._read(split), self._posing.max_weight)

    def reply_tokens(self, row: Row) -> int:
        """A model may spell an entry in more tokens than the tokenizer does."""
        renderer, config = self._model
        prompt, candidates = checked_menu(row, renderer, config)
        context = getattr(config.get_text_config(), "max_position_embeddings", None) or math.inf
        return int(min(max(map(len, candidates)) + _SPARE_TOKENS, context - len(prompt)))

    def parse(self, reply: str, row: Row) -> int | None:
        if reply in row["candidates"]:
            return row["candidates"].index(reply)
        entries = [text.strip() for text in row["candidates"]]
        return entries.index(reply.strip()) if reply.strip() in entries else None

    @cached_property
    def _model(self) -> tuple[Renderer, Any]:
        handle = self._job.model
        return Renderer(load_tokenizer(handle), handle.settings.thinking), load_config(handle)

    def _read(self, *splits: str) -> list[Row]:
        """The tools go on as JSON text, in which a null is not taken for padding."""
        template = self._posing.template or shipped("task")
        return [
            row
            | {"tools": json.dumps(row.get("tools"))}
            | {"prompt": reword(template, row["prompt"], {"candidates": row["candidates"]})}
            for row in read_menus(self._job, *splits)
        ]

    def _require_scorable(self) -> None:
        """A dev or test prompt that is too long would otherwise be found only after training."""
        for row in self._read("train", "dev", "test"):
            try:
                checked_menu(row, *self._model)
            except UserError as error:
                text = row["prompt"] if isinstance(row["prompt"], str) else row["prompt"][-1].get("content")
                raise UserError(
                    f"task {row['suite']}, prompt {row['question_id']} ({str(text)[:40]!r}): {error}"
                ) from None
