"""What the jobs that ask on demand are given."""

from math import ceil

from pydantic import BaseModel

from fullgroup.selection.settings import OutcomeSettings
from fullgroup.training.heads.settings import EncoderSettings
from fullgroup.training.settings import PromptSettings

CHECKS = 6
"""Times that a run chooses on dev."""
_CALLS_A_QUESTION, _DRAWS_A_CALL, _FEWEST_UPDATES = 64, 3, 600


def budget(most_calls: int | None, questions: int) -> int:
    return most_calls or _CALLS_A_QUESTION * questions


class DemandArm(BaseModel):
    learning_rate: float
    entropy_bonus: float
    batch_size: int
    group_size: int
    train_questions: int | None = None
    most_calls: int | None = None
    steps: int | None = None
    epochs: int | None = None

    def batch(self, questions: int) -> int:
        """Few calls are spread over smaller batches, so that the draws can follow what has been learnt."""
        spread = budget(self.most_calls, questions) // (200 * self.group_size)
        return min(self.batch_size, questions, max(spread, 8))

    def updates(self, questions: int) -> int:
        """At most. A policy that is sure, or has tried every prompt, would never spend its calls."""
        batch, draws = self.batch(questions), _DRAWS_A_CALL * budget(self.most_calls, questions)
        usual = max(ceil(draws / (batch * self.group_size)), _FEWEST_UPDATES)
        return self.steps or (self.epochs * ceil(questions / batch) if self.epochs else usual)


class DemandSettings(PromptSettings, EncoderSettings):
    arm: DemandArm
    asking: OutcomeSettings


class SearchSettings(OutcomeSettings):
    budgets: list[int | None]
    """The `most_calls` of the library's arms. The search gets the largest."""
    costs: list[float] | None = None
