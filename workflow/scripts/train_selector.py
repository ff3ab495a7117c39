"""Trains one arm with one seed, on a selector's menus."""

from fullgroup.pipeline.job import Job
from fullgroup.selection.menus import SelectorMenus
from fullgroup.training.menu_arm import train_arm
from fullgroup.training.run import TrainingRun
from fullgroup.training.settings import TrainSettings


def main(job: Job[TrainSettings]) -> None:
    run = job.settings
    menus = SelectorMenus(run)
    rows = menus.training_rows(job.read("questions"), job.read("outcomes") if run.reward else [])
    weights, start = job.outputs["weights"], job.optional_input("start")
    training = TrainingRun(run.name, run.seed, run.arm, job.model, job.workspace, weights, start)
    if trained := train_arm(training, run.arm, rows, menus.parse):
        job.write("training", trained.rows, checkpoints=trained.checkpoints)
