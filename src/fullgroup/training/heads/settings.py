"""What the jobs of a head are given. Imports no torch."""

from pydantic import BaseModel

from fullgroup.training.settings import SelectorWording, TrainSettings


class EncoderSettings(BaseModel):
    """The keys of a model that only a head reads."""

    prefix: str | None = None
    max_tokens: int | None = None


class EmbedSettings(EncoderSettings):
    template: str
    prompt: SelectorWording | None = None


class HeadSettings(TrainSettings, EncoderSettings):
    # For `fullgroup.json`: a task's keys, or a selector's tools.
    chat: bool = True
    trim: bool = False
    system: str | None = None
    tool_names: list[str] | None = None


class ScoreSettings(HeadSettings):
    seeds: list[int]
