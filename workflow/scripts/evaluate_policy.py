"""Records what a run's selected checkpoint chooses on test."""

from fullgroup.pipeline.planned import PlannedJob
from fullgroup.training.checkpoints import selected_step
from fullgroup.training.menus import menus_of
from fullgroup.training.sweep import final_choices


def main(job: PlannedJob) -> None:
    job.write("choices", final_choices(job, menus_of(job), selected_step(job.read("checkpoints"))))
