"""What the jobs of one arm and seed are given. Imports no torch."""

from functools import cache
from typing import Literal

from pydantic import BaseModel

from fullgroup.config.policies import PAPERS_POLICY
from fullgroup.config.training import MenuTraining, PolicyName
from fullgroup.subsets import SubsetMenu

_menu = cache(SubsetMenu)
DECODINGS: list[Literal["argmax", "free"]] = ["argmax", "free"]


class SelectorWording(BaseModel):
    tools: int
    descriptions: list[str] | None
    tagged: bool
    bases: int | None
    dna: bool = True
    most_tools: int | None = None


class SubsetReward(BaseModel):
    name: str
    weight: float
    costs: list[float] | None = None
    """Of each tool, unless all cost the same."""


class Run(BaseModel):
    name: str
    seed: int


class PromptSettings(Run):
    prompt: SelectorWording | None = None
    """A task's prompts are in its file."""
    reward: SubsetReward | None = None
    library: str | None = None
    template: str | None = None
    max_weight: float = 1
    """For a task that is a log."""

    def subset(self, entry: int | None) -> int | None:
        """What `choices` records of a menu's entry: a selector's tools as bits, or a task's place."""
        if entry is None or self.prompt is None or self.prompt.most_tools is None:
            return entry
        return _menu(self.prompt.tools, self.prompt.most_tools).subsets[entry]


class TrainedArm(MenuTraining):
    """The keys of an arm that its training reads: see `MenuTraining.used`."""

    policy: PolicyName = PAPERS_POLICY


class TrainSettings(PromptSettings):
    arm: TrainedArm


class EvalSettings(PromptSettings):
    temperature: float
    policy: str
    decoding: list[Literal["argmax", "free"]]
    lora_rank: int
    thinking_tokens: int | None = None


class ExportSettings(PromptSettings):
    base: str | None
    """A local base model's full path."""
    temperature: float
    policy: str
    # A task's keys, and a philosopher's form of reply.
    chat: bool = True
    trim: bool = False
    system: str | None = None
    reply: str = "auto"
    tool_names: list[str] | None = None
    """A selector's."""


class GridSettings(BaseModel):
    name: str
    points: list[str]
