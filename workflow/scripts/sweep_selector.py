"""Records what every checkpoint of a selector's run chooses on dev."""

from fullgroup.pipeline.job import Job
from fullgroup.selection.menus import SelectorMenus
from fullgroup.training.checkpoints import trained_steps
from fullgroup.training.settings import EvalSettings
from fullgroup.training.sweep import Checkpoints


def main(job: Job[EvalSettings]) -> None:
    menus = SelectorMenus(job.settings)
    rows = menus.rows(job.read("questions"), "dev")
    checkpoints = Checkpoints(job.settings, job.model, job.workspace, job.input("weights"))
    job.write("choices", checkpoints.sweep(trained_steps(job.input("training")), rows, menus))
