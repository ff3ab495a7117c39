"""Copies the policy that did best on a task's dev prompts, and says what it does on test."""

from fullgroup.pipeline.job import Job
from fullgroup.tasks.best import Run, best_run, results_of, write_best
from fullgroup.tasks.menus import read_menus
from fullgroup.tasks.settings import BestSettings


def main(job: Job[BestSettings]) -> None:
    given = zip(job.settings.runs, job.inputs["adapters"], job.inputs["choices"], strict=True)
    runs = [Run.at(method, seed, folder, choices) for (method, seed), folder, choices in given]
    best, test = best_run(runs), read_menus(job.input("menus"), "test", rewards=job.input("rewards"))
    write_best(best, job.settings.reading, results_of(best, runs, test), job.outputs["best"])
