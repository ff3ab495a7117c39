"""Questions as menus of tool subsets, whose rewards are read from the outcome table."""

from fullgroup.pipeline.planned import PlannedJob
from fullgroup.selection.outcome_table import correct_by_question, question_key
from fullgroup.selection.questions import Question
from fullgroup.selection.rewards import reward_table, unparsed_reward
from fullgroup.selection.selector_prompts import SelectorPrompt
from fullgroup.training.menus import Row
from fullgroup.training.settings import PromptSettings

_SPARE_TOKENS = 16


class SelectorMenus:
    unparsed: int | None = 0  # no tool

    def __init__(self, job: PlannedJob) -> None:
        self._job = job
        self._prompt = SelectorPrompt.of(job.settings_as(PromptSettings))

    def rows(self, split: str) -> list[Row]:
        rows = [self._prompt.row(Question(**q)) for q in self._job.read("questions") if q["split"] == split]
        if (reward := self._job.settings_as(PromptSettings).reward) is None:
            return [row | {"rewards": [0.0] * len(self._prompt.menu)} for row in rows]
        correct = correct_by_question(self._job.read("outcomes"))
        for row in rows:
            row["rewards"] = reward_table(correct[question_key(row)], **dict(reward)).tolist()
            row["unparsed"] = float(unparsed_reward(correct[question_key(row)], reward.name, reward.weight))
        return list(rows)

    def reply_tokens(self, row: Row) -> int:
        return max(map(len, row["candidates"])) + _SPARE_TOKENS

    def parse(self, reply: str, row: Row) -> int | None:
        return self._prompt.parse(reply)
