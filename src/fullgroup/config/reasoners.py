"""How a reasoner answers, and how its answers are graded."""

from typing import Literal

from pydantic import Field, NonNegativeInt, PositiveInt

from fullgroup.config.base import IMPORT_PATTERN, Name, Section

GRADERS = ("exact", "numeric", "f1")
GRADER_PATTERN = f"^({'|'.join(GRADERS)})$|{IMPORT_PATTERN}"


class Reasoner(Section):
    model: Name
    """A key of `models`."""
    answer: Literal["letter", "text"] = "letter"
    """Generate an option's letter or a free-text answer, or take the option whose text is most likely."""
    max_tokens: PositiveInt = 16
    """For `letter`: the longest reply, thinking included."""
    bases: NonNegativeInt | None = None
    """Bases of each sequence that the reasoner sees, from its centre; all if left out."""
    table: Literal["full", "chosen"] | None = None
    """Answer every subset, or only those that some method chose. `chosen` for a transfer reasoner."""
    template: str | None = None
    """A Jinja2 file, in place of `resources/prompts/reasoner.j2`."""


class Grading(Section):
    grader: str = Field("exact", pattern=GRADER_PATTERN)
    """Of free text: `exact`, `numeric`, `f1`, or `module:function` from reply and answer to 0 to 1."""
    tolerance: float = Field(1e-6, ge=0, lt=1)
    """For `numeric`: the relative difference that still counts as equal."""
