"""Copies a run's selected checkpoint to a folder that loads from anywhere."""

from pathlib import Path

from fullgroup.pipeline.planned import PlannedJob
from fullgroup.training.checkpoints import selected_step
from fullgroup.training.export import export_checkpoint
from fullgroup.training.policy_file import PolicyFile
from fullgroup.training.settings import Exporting


def main(job: PlannedJob) -> None:
    checkpoint = Path(job.inputs["weights"][0], f"step-{selected_step(job.read('checkpoints'))}")
    arm, base = job.settings_as(Exporting), job.model
    asking = job.part("asking")(job).under(base.settings.thinking)
    saved = PolicyFile(policy=arm.policy, temperature=arm.temperature, asking=asking)
    export_checkpoint(checkpoint, base, saved, Path(job.outputs["adapter"]), arm.template)
