"""What the pipeline needs of a kind of task. From here on, selectors and users' tasks share their code."""

from collections.abc import Mapping
from typing import Any, Protocol

from fullgroup.store.job import Job

Row = Mapping[str, Any]
"""`suite`, `split`, `question_id`, `prompt` and `candidates`; in a training job also `rewards`."""


class Menus(Protocol):
    def rows(self, split: str) -> list[Row]: ...

    def parse(self, reply: str, row: Row) -> int | None:
        """The entry that a generated reply names."""


def menus_of(job: Job) -> Menus:
    return job.part("menus")(job)
