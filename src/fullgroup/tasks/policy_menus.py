"""A task's menus as a model sees them, worded by the task's template; and its replies, read back."""

import json
import math
from pathlib import Path

from fullgroup.errors import UserError
from fullgroup.models.hub.handle import ModelHandle
from fullgroup.models.hub.loading import load_config, load_tokenizer
from fullgroup.models.prompts.rendering import Renderer
from fullgroup.models.prompts.templates import reword, shipped
from fullgroup.policies.encoding import checked_menu
from fullgroup.store.records import Row
from fullgroup.tasks.logged import completed
from fullgroup.tasks.menus import read_menus
from fullgroup.training.settings import PromptSettings

_SPARE_TOKENS = 4


class TaskMenus:
    unparsed: int | None = None

    def __init__(self, settings: PromptSettings, model: ModelHandle) -> None:
        self._template, self._max_weight = settings.template or shipped("task"), settings.max_weight
        self._renderer = Renderer(load_tokenizer(model), model.settings.thinking)
        self._config = load_config(model)

    def rows(self, menus: Path, *splits: str, rewards: Path | None = None) -> list[Row]:
        """The tools go on as JSON text, in which a null is not taken for padding."""
        return [
            row
            | {"tools": json.dumps(row.get("tools"))}
            | {"prompt": reword(self._template, row["prompt"], {"candidates": row["candidates"]})}
            for row in read_menus(menus, *splits, rewards=rewards)
        ]

    def training_rows(self, menus: Path, rewards: Path) -> list[Row]:
        """It checks dev and test too, where a prompt that is too long would be found only after training."""
        for row in self.rows(menus, "train", "dev", "test"):
            try:
                checked_menu(row, self._renderer, self._config)
            except UserError as error:
                text = row["prompt"] if isinstance(row["prompt"], str) else row["prompt"][-1].get("content")
                raise UserError(
                    f"task {row['suite']}, prompt {row['question_id']} ({str(text)[:40]!r}): {error}"
                ) from None
        return completed(self.rows(menus, "train", rewards=rewards), self._max_weight)

    def reply_tokens(self, row: Row) -> int:
        """A model may spell an entry in more tokens than the tokenizer does."""
        prompt, candidates = checked_menu(row, self._renderer, self._config)
        context = getattr(self._config.get_text_config(), "max_position_embeddings", None) or math.inf
        return int(min(max(map(len, candidates)) + _SPARE_TOKENS, context - len(prompt)))

    def parse(self, reply: str, row: Row) -> int | None:
        if reply in row["candidates"]:
            return row["candidates"].index(reply)
        entries = [text.strip() for text in row["candidates"]]
        return entries.index(reply.strip()) if reply.strip() in entries else None
