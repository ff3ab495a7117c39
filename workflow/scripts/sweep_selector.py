"""Records what every checkpoint of a run chooses on dev."""

from pathlib import Path

from fullgroup.pipeline.planned import PlannedJob
from fullgroup.training.checkpoints import trained_steps
from fullgroup.training.menus import menus_of
from fullgroup.training.sweep import sweep_choices


def main(job: PlannedJob) -> None:
    job.write("choices", sweep_choices(job, menus_of(job), trained_steps(Path(job.inputs["training"][0]))))
