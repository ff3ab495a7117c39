"""The candidates that the fixed and random baselines choose on a task's test prompts."""

from fullgroup.pipeline.job import Job
from fullgroup.tasks.baselines import baseline_choices
from fullgroup.tasks.logged import completer
from fullgroup.tasks.menus import iter_menus
from fullgroup.tasks.settings import TaskBaselines


def main(job: Job[TaskBaselines]) -> None:
    menus, rewards = job.input("menus"), job.input("rewards")
    complete = completer(iter_menus(menus, "train", "dev", rewards=rewards), job.settings.max_weight)
    known = map(complete, iter_menus(menus, "train", "dev", rewards=rewards))
    job.write("choices", baseline_choices(known, iter_menus(menus, "test"), job.settings.seeds))
