"""The settings of the jobs that run a tool or a reasoner."""

from pydantic import BaseModel, JsonValue

from fullgroup.config.reasoners import Grading, Reasoner


class ToolSettings(BaseModel):
    tool: str
    options: dict[str, JsonValue]
    """A user's own tool has `function` among them."""
    data: list[str] | None = None
    """The digests of the files that it names."""


class ReasonerSettings(BaseModel):
    answering: Reasoner
    tools: list[str]
    template: str | None = None


class OutcomeSettings(ReasonerSettings):
    grading: Grading = Grading()
    decimal: str | None = None
    reasoner: str
    library: str
    evidence: str
    split: str
    start: int = 0
    stop: int | None = None
    most_tools: int | None = None
