"""For preflight: the model's engine generates with the checkpoint of a trial's one update."""

from pydantic import BaseModel

from fullgroup.models.engines.base import Request
from fullgroup.models.engines.cached import open_engine
from fullgroup.pipeline.job import Job


class Settings(BaseModel):
    lora_rank: int


def main(job: Job[Settings]) -> None:
    request = Request("Say a word.", 4)  # a task's model may have no chat template
    with open_engine(job.model, job.workspace, job.settings.lora_rank) as engine:
        engine.generate([request], job.outputs["weights"] / "step-1")
