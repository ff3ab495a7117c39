"""Copies a run's selected checkpoint to a folder that loads from anywhere."""

from pathlib import Path

from fullgroup.models.handle import ModelHandle
from fullgroup.store.job import Job
from fullgroup.training.checkpoints import selected_step
from fullgroup.training.export import export_checkpoint


def main(job: Job) -> None:
    checkpoint = Path(job.inputs["weights"][0], f"step-{selected_step(job)}")
    export_checkpoint(checkpoint, ModelHandle.of(job), Path(job.outputs["adapter"]))
