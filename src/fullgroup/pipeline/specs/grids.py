"""The settings of the jobs that pick a grid's best point, and give its results the arm's name."""

from fullgroup.pipeline.plan import Plan, Spec, Wildcards
from fullgroup.training.settings import GridSettings


def points_of(plan: Plan, arm: str) -> list[str]:
    return list(plan.arms[arm].settings.points(arm))


def choice(plan: Plan, wildcards: Wildcards) -> Spec:
    settings = GridSettings(name=wildcards.arm, points=points_of(plan, wildcards.arm))
    return Spec(settings, tags={"section": plan.arms[wildcards.arm].section, "arm": wildcards.arm})


def start(plan: Plan, wildcards: Wildcards) -> Spec:
    arm = wildcards.arm
    tags = {"section": plan.arms[arm].section, "arm": arm, "seed": int(wildcards.seed)}
    return Spec(GridSettings(name=arm, points=points_of(plan, arm) or [arm]), tags)


def picked(pattern: str, plan: Plan, wildcards: Wildcards) -> Spec:
    """The copy is about what each point's own file, of this pattern, is about."""
    arm, points = wildcards.arm, points_of(plan, wildcards.arm)
    tags = plan.job(pattern.format(**dict(wildcards) | {"arm": points[0]})).tags
    return Spec(
        GridSettings(name=arm, points=points), tags=tags | {k: arm for k in ("arm", "agent") if k in tags}
    )
