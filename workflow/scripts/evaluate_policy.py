"""Records what the selected checkpoint of a task's run chooses on test."""

from fullgroup.pipeline.job import Job
from fullgroup.tasks.policy_menus import TaskMenus
from fullgroup.training.checkpoints import selected_step
from fullgroup.training.settings import EvalSettings
from fullgroup.training.sweep import Checkpoints


def main(job: Job[EvalSettings]) -> None:
    menus = TaskMenus(job.settings, job.model)
    rows = menus.rows(job.input("menus"), "test")
    checkpoints = Checkpoints(job.settings, job.model, job.workspace, job.input("weights"))
    job.write("choices", checkpoints.evaluate(selected_step(job.read("checkpoints")), rows, menus))
