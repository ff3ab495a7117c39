"""What the selector reads and replies."""

import re
from dataclasses import dataclass
from functools import cached_property
from typing import Any

from fullgroup.models.prompts.templates import chat, shipped
from fullgroup.selection.questions import Question
from fullgroup.selection.wording import question_values
from fullgroup.subsets import SubsetMenu, members
from fullgroup.training.settings import PromptSettings

_NUMBERS = r"\s*((?:\d{1,3}\s*,\s*)*\d{1,3})?\s*"


@dataclass(frozen=True)
class SelectorPrompt:
    tools: int
    descriptions: list[str] | None
    """Each tool's name and purpose, or None for anonymous slots."""
    tagged: bool
    bases: int | None
    dna: bool = True
    template: str | None = None
    most_tools: int | None = None

    @classmethod
    def of(cls, run: PromptSettings) -> "SelectorPrompt":
        assert run.prompt is not None
        return cls(**run.prompt.model_dump(), template=run.template)

    def reply(self, subset: int) -> str:
        numbers = ",".join(map(str, members(subset, range(self.tools))))
        return f"<answer>{numbers}</answer>" if self.tagged else numbers

    @cached_property
    def subsets(self) -> SubsetMenu:
        return SubsetMenu(self.tools, self.most_tools)

    @cached_property
    def menu(self) -> list[str]:
        return list(map(self.reply, self.subsets.subsets))

    @property
    def variables(self) -> dict[str, Any]:
        """The template's, for a question that is only its wording."""
        own = {"tools": self.tools, "descriptions": self.descriptions or [], "tagged": self.tagged}
        return own | {"dna": self.dna, "sequences": [], "options": []}

    @property
    def instructions(self) -> dict[str, str]:
        return chat(shipped("selector"), self.variables | {"question": ""})[0]

    def messages(self, question: Question) -> list[dict[str, str]]:
        """With `bases: 0` the selector sees the question's wording alone."""
        asked = question_values(question, self.bases, lettered=self.bases != 0)
        return chat(self.template or shipped("selector"), self.variables | asked)

    def row(self, question: Question) -> dict[str, Any]:
        """The question as a menu, for training and sweeps."""
        identity = {"suite": question.suite, "split": question.split, "question_id": question.question_id}
        return identity | {"prompt": self.messages(question), "candidates": self.menu}

    def parse(self, reply: str) -> int | None:
        """The menu's entry that a reply names. Order and spaces are forgiven; an unknown tool is not."""
        text = reply.rpartition("</think>")[2]
        found = (
            re.search(f"<answer>{_NUMBERS}</answer>", text) if self.tagged else re.fullmatch(_NUMBERS, text)
        )
        if found is None:
            return None
        slots = {int(number) for number in found[1].split(",")} if found[1] else set()
        return self.subsets.places.get(sum(1 << slot for slot in slots))
