"""For preflight: the model's engine generates with the checkpoint of a trial's one update."""

from pydantic import BaseModel

from fullgroup.models.engines.base import Request
from fullgroup.models.engines.choice import choose_engine
from fullgroup.parts import load_part
from fullgroup.pipeline.job import Job


class Settings(BaseModel):
    lora_rank: int


def main(job: Job[Settings]) -> None:
    request = Request("Say a word.", 4)  # a task's model may have no chat template
    # Not through `open_engine`, which would give so small a change to transformers, and never try vLLM.
    kind = load_part("engine", choose_engine(job.model.settings, with_adapters=True))
    engine = kind(job.model, job.workspace.compute, job.settings.lora_rank)
    list(engine.stream([request], job.outputs["weights"] / "step-1"))
