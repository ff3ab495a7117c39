"""The settings of the jobs that read a user's task, and of its baselines."""

from fullgroup.errors import UserError
from fullgroup.locations import locate
from fullgroup.plan.graph import Plan, Spec, Wildcards
from fullgroup.store.fingerprint import file_digest
from fullgroup.tasks.settings import Building, TaskBaselines


def task_tags(name: str) -> dict[str, object]:
    return {"section": "tasks", "task": name, "suite": name}


def menus(plan: Plan, wildcards: Wildcards) -> Spec:
    name, task = wildcards.task, plan.config.tasks[wildcards.task]
    path = locate(task.path)
    if not path.is_file():
        raise UserError(f"config key tasks.{name}.path: there is no file {path.absolute()}")
    settings = Building(task=name, digest=file_digest(path), data=task.reading())
    return Spec(settings, tags=task_tags(name), runtime={"path": str(path)})


def baselines(plan: Plan, wildcards: Wildcards) -> Spec:
    return Spec(
        TaskBaselines(seeds=sorted(plan.config.seeds)),
        {"baselines": "fullgroup.tasks.baselines:choose_baselines"},
        tags=task_tags(wildcards.task) | {"baselines": True, "split": "test"},
    )
