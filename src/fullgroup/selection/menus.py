"""Questions as menus of tool subsets, whose rewards are read from the outcome table."""

from collections.abc import Iterable

from fullgroup.selection.outcome_table import correct_by_question, question_key
from fullgroup.selection.questions import Question
from fullgroup.selection.rewards import reward_table, unparsed_reward
from fullgroup.selection.selector_prompts import SelectorPrompt
from fullgroup.store.records import Row
from fullgroup.training.settings import PromptSettings

_SPARE_TOKENS = 16


class SelectorMenus:
    unparsed: int | None = 0  # no tool

    def __init__(self, settings: PromptSettings) -> None:
        self._prompt, self._reward = SelectorPrompt.of(settings), settings.reward

    def rows(self, questions: Iterable[Row], split: str) -> list[Row]:
        return [self._prompt.row(Question(**row)) for row in questions if row["split"] == split]

    def training_rows(self, questions: Iterable[Row], outcomes: Iterable[Row]) -> list[Row]:
        """With `rewards`, which are all 0 for an arm that has no reward."""
        rows = self.rows(questions, "train")
        if (reward := self._reward) is None:
            return [row | {"rewards": [0.0] * len(self._prompt.menu)} for row in rows]
        correct = correct_by_question(outcomes)
        for row in rows:
            row["rewards"] = reward_table(
                correct[question_key(row)], **dict(reward), menu=self._prompt.subsets
            ).tolist()
            row["unparsed"] = float(unparsed_reward(correct[question_key(row)], reward.name, reward.weight))
        return rows

    def reply_tokens(self, row: Row) -> int:
        return max(map(len, row["candidates"])) + _SPARE_TOKENS

    def parse(self, reply: str, row: Row) -> int | None:
        return self._prompt.parse(reply)
