"""Trains one arm with one seed, on a selector's menus or a task's."""

from fullgroup.store.job import Job
from fullgroup.training.menu_arm import train_menu_arm
from fullgroup.training.menus import menus_of


def main(job: Job) -> None:
    menus = menus_of(job)
    train_menu_arm(job, menus.rows("train"), menus.parse)
