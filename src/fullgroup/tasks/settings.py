"""The settings of the jobs that read a task's files and choose for its baselines."""

from pydantic import BaseModel, JsonValue

from fullgroup.config.reading import Reading
from fullgroup.store.data_files import Place


class PlacedFile(Reading):
    place: Place
    split: str | None = None


class TaskDataSettings(BaseModel):
    task: str
    digest: str = ""
    """Of the file at `path`."""
    source: list[PlacedFile] = []
    data: dict[str, JsonValue]
    """The keys of the task that `Task.reading` picks."""


class TaskBaselines(BaseModel):
    seeds: list[int]
    max_weight: float = 1


class BestSettings(BaseModel):
    runs: list[tuple[str, int | None]]
    """Each policy's method and seed, in the order of the inputs."""
    reading: dict[str, JsonValue]
