"""Records what the selected checkpoint of a selector's run chooses on test."""

from fullgroup.pipeline.job import Job
from fullgroup.selection.menus import SelectorMenus
from fullgroup.training.checkpoints import selected_step
from fullgroup.training.settings import EvalSettings
from fullgroup.training.sweep import Checkpoints


def main(job: Job[EvalSettings]) -> None:
    menus = SelectorMenus(job.settings)
    rows = menus.rows(job.read("questions"), "test")
    checkpoints = Checkpoints(job.settings, job.model, job.workspace, job.input("weights"))
    job.write("choices", checkpoints.evaluate(selected_step(job.read("checkpoints")), rows, menus))
