"""The `tasks` section: users' own prompts, candidates and rewards."""

from typing import Annotated, Any, ClassVar, Self

from pydantic import Field, model_validator

from fullgroup.config.base import Distinct, KeyProblem, Name
from fullgroup.config.reading import Reading, Sparse
from fullgroup.config.training import ArmsSection, MenuTraining

BASELINES = ("random", "best_fixed")


class Columns(Sparse):
    """Where the file's names differ from the usual ones."""

    prompt: str | None = None
    """A text, or a list of chat messages. Usually `prompt` or `messages`."""
    candidates: str | None = None
    """A list, in a file with one row for each prompt. Usually `candidates`."""
    rewards: str | None = None
    """A list with a number for each candidate. Usually `rewards`."""
    candidate: str | None = None
    """One text, in a file with one row for each candidate. Usually `candidate`."""
    reward: str | None = None
    """That candidate's reward. Usually `reward`."""
    menu: Annotated[list[str], Distinct, Field(min_length=2)] | None = None
    """Columns whose names are the candidates and whose cells are their rewards."""
    id: str | None = None
    """Names a prompt. Usually `prompt_id`, `question_id` or `id`; a digest of the prompt if there is none."""
    split: str | None = None
    """`train`, `dev` or `test`. Usually `split`; splits that it lacks are drawn from `train`."""
    tools: str | None = None
    """The JSON schemas of the tools that the chat template offers. Usually `tools`."""
    chat_template_kwargs: str | None = None
    """Further arguments of the chat template. Usually `chat_template_kwargs`."""

    OPTIONAL: ClassVar[tuple[str, ...]] = ("tools", "chat_template_kwargs")

    @model_validator(mode="after")
    def _one_layout(self) -> Self:
        layouts = [self.candidates or self.rewards, self.candidate or self.reward, self.menu]
        if sum(map(bool, layouts)) > 1:
            raise KeyProblem("", "name `candidates` and `rewards`, or `candidate` and `reward`, or `menu`")
        return self


class Task(Reading, ArmsSection):
    path: str
    """A CSV, TSV, Excel, JSONL, Parquet or YAML file of prompts, candidates and rewards."""
    columns: Columns = Columns()
    """The names of the file's columns."""
    chat: bool = True
    """Send a text prompt as a user's message. If false, candidates continue the text exactly as written."""
    trim: bool | None = None
    """Drop the spaces around prompts and candidates. Usually so, unless the candidates continue a text."""
    system: str | None = None
    """A system message for every prompt that has none."""
    group_by: str | None = None
    """A column whose equal values stay in one split."""
    dev: float = Field(0.15, gt=0, lt=1)
    """The share of prompts on which checkpoints are chosen."""
    test: float = Field(0.2, gt=0, lt=1)
    """The share of prompts that are reported."""
    split_seed: int = 0
    """Draws the splits."""
    training: MenuTraining = MenuTraining()
    """Defaults for every arm."""
    arms: dict[Name, MenuTraining] = {}
    """The policies to train."""

    OPTIONAL: ClassVar[tuple[str, ...]] = (*Reading.OPTIONAL, "trim")
    DATA: ClassVar[tuple[str, ...]] = (
        "columns",
        "chat",
        "system",
        "group_by",
        "dev",
        "test",
        "split_seed",
        *OPTIONAL,
    )

    def reading(self) -> dict[str, Any]:
        """The settings that decide the menus and their splits."""
        return self.pick(*self.DATA)

    @model_validator(mode="after")
    def _something_to_train_on(self) -> Self:
        if self.dev + self.test >= 1:
            raise KeyProblem("test", f"dev {self.dev} and test {self.test} leave no training prompts")
        if self.system and not self.chat:
            raise KeyProblem("system", "a system message needs `chat: true`")
        return self
