"""The settings of the jobs that read a user's task, and of its baselines."""

from fullgroup.config.reading import Reading
from fullgroup.config.tasks import Task, TaskFile
from fullgroup.errors import UserError
from fullgroup.locations import locate
from fullgroup.models.prompts.templates import sets_and_reads
from fullgroup.pipeline.job import NoSettings
from fullgroup.pipeline.plan import Plan, Spec, Wildcards
from fullgroup.pipeline.specs.data import place
from fullgroup.pipeline.specs.templates import template_text
from fullgroup.store.fingerprint import file_digest
from fullgroup.tasks.settings import BestSettings, PlacedFile, TaskBaselines, TaskDataSettings


def task_tags(name: str) -> dict[str, object]:
    return {"section": "tasks", "task": name, "suite": name}


def placed(file: TaskFile, around: Reading) -> PlacedFile:
    keys = set(Reading.model_fields)
    reading = around.pick(*keys) | file.model_dump(include=keys, exclude_none=True)
    return PlacedFile(**reading, place=place(file), split=file.split)


def _check_template(name: str, task: Task) -> None:
    sets, reads = sets_and_reads(template_text("task", task.template), "system")
    if sets and not task.chat:
        raise UserError(f"config key tasks.{name}.template: it sets `system`, which needs `chat: true`")
    if sets and task.system and not reads:
        raise UserError(
            f"config key tasks.{name}.system: {task.template} sets its own in its place; remove the key, or "
            "put {{ system }} in that one"
        )


def menus(plan: Plan, wildcards: Wildcards) -> Spec:
    name, task = wildcards.task, plan.config.tasks[wildcards.task]
    if task.template:
        _check_template(name, task)
    if task.path is None:
        settings = TaskDataSettings(
            task=name, data=task.reading(), source=[placed(one, task) for one in task.source]
        )
        return Spec(settings, tags=task_tags(name))
    path = locate(task.path)
    if not path.is_file():
        raise UserError(f"config key tasks.{name}.path: there is no file {path.absolute()}")
    settings = TaskDataSettings(task=name, digest=file_digest(path), data=task.reading())
    return Spec(settings, tags=task_tags(name), runtime={"path": str(path)})


def baselines(plan: Plan, wildcards: Wildcards) -> Spec:
    task, settings = plan.config.tasks[wildcards.task], TaskBaselines(seeds=sorted(plan.config.seeds))
    if task.is_logged:
        settings.max_weight = task.max_weight
    return Spec(settings, task_tags(wildcards.task) | {"baselines": True, "split": "test"})


def tfidf(plan: Plan, wildcards: Wildcards) -> Spec:
    tags = task_tags(wildcards.task) | {"baselines": True, "tfidf": True, "split": "test"}
    return Spec(NoSettings(), tags=tags)


def runs(plan: Plan, name: str) -> list[tuple[str, int | None]]:
    """The task's policies, by method and seed. `tfidf` has no seed."""
    task = plan.config.tasks[name]
    arms = [(arm, seed) for arm in task.arms for seed in plan.config.seeds_of(plan.arms[arm].settings)]
    return [*sorted(arms), *[("tfidf", None)] * task.has_tfidf]


def best(plan: Plan, wildcards: Wildcards) -> Spec:
    name = wildcards.task
    return Spec(
        BestSettings(runs=runs(plan, name), reading=plan.config.tasks[name].reading()), task_tags(name)
    )
