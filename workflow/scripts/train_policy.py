"""Trains one arm with one seed, on a selector's menus or a task's."""

from fullgroup.pipeline.planned import PlannedJob
from fullgroup.training.menu_arm import train_menu_arm
from fullgroup.training.menus import menus_of


def main(job: PlannedJob) -> None:
    menus = menus_of(job)
    train_menu_arm(job, menus.rows("train"), menus.parse)
