"""What the pipeline needs of a kind of task. From here on, selectors and users' tasks share their code."""

from collections.abc import Mapping
from typing import Any, Protocol

from fullgroup.pipeline.planned import PlannedJob

Row = Mapping[str, Any]
"""`suite`, `split`, `question_id`, `prompt` and `candidates`; in a training job also `rewards`."""


class Menus(Protocol):
    unparsed: int | None
    """The entry that a reply counts as if it names none. None earns the menu's lowest reward."""

    def rows(self, split: str) -> list[Row]: ...

    def reply_tokens(self, row: Row) -> int:
        """The most that a generated reply may take."""

    def parse(self, reply: str, row: Row) -> int | None:
        """The entry that a generated reply names."""


def menus_of(job: PlannedJob) -> Menus:
    return job.part("menus")(job)
