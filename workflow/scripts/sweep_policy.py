"""Records what every checkpoint of a task's run chooses on dev."""

from fullgroup.pipeline.job import Job
from fullgroup.tasks.policy_menus import TaskMenus
from fullgroup.training.checkpoints import trained_steps
from fullgroup.training.settings import EvalSettings
from fullgroup.training.sweep import Checkpoints


def main(job: Job[EvalSettings]) -> None:
    menus = TaskMenus(job.settings, job.model)
    rows = menus.rows(job.input("menus"), "dev")
    checkpoints = Checkpoints(job.settings, job.model, job.workspace, job.input("weights"))
    job.write("choices", checkpoints.sweep(trained_steps(job.input("training")), rows, menus))
