"""What the jobs are given that read a task's file, and choose for its baselines."""

from pydantic import BaseModel, JsonValue


class Building(BaseModel):
    task: str
    digest: str
    """Of the file."""
    data: dict[str, JsonValue]
    """The keys of the task that `Task.reading` picks."""


class TaskBaselines(BaseModel):
    seeds: list[int]
