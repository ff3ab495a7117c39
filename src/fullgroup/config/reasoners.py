"""How a reasoner answers, and how its answers are graded."""

from typing import Literal

from pydantic import Field, NonNegativeInt, PositiveInt

from fullgroup.config.base import IMPORT_PATTERN, Name, Section
from fullgroup.config.models import THINKING_TOKENS, Model

GRADERS = ("exact", "numeric", "f1")
GRADER_PATTERN = f"^({'|'.join(GRADERS)})$|{IMPORT_PATTERN}"
LETTER_TOKENS, WORKING_TOKENS = 16, 256


class Reasoner(Section):
    model: Name
    """A key of `models`."""
    answer: Literal["letter", "text"] = "letter"
    """Generate an option's letter or a free-text answer, or take the option whose text is most likely."""
    max_tokens: PositiveInt | None = None
    """The longest reply. Usually 4,096 for an endpoint or a thinking model; else 16, or 256 on a file."""
    bases: NonNegativeInt | None = None
    """Bases of each sequence that the reasoner sees, from its centre; all if left out."""
    table: Literal["full", "chosen"] | None = None
    """Answer every subset, or only those that some method chose. `chosen` for a transfer reasoner."""
    template: str | None = None
    """A Jinja2 file, in place of `resources/prompts/reasoner.j2`."""

    def limit(self, model: Model, is_file: bool = False) -> int:
        """A file's questions may need words, and some working."""
        usual = WORKING_TOKENS if is_file else LETTER_TOKENS
        return self.max_tokens or (THINKING_TOKENS if model.endpoint or model.thinking else usual)


class Grading(Section):
    grader: str = Field("exact", pattern=GRADER_PATTERN)
    """Of free text: `exact`, `numeric`, `f1`, or `module:function` from reply and answer to 0 to 1."""
    tolerance: float | None = Field(None, ge=0, lt=1)
    """For `numeric`: the relative difference that is still equal. Usually 1e-6, and 0 for whole numbers."""
