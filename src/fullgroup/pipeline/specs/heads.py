"""The settings of a head's jobs: embedding the prompts, and a run from its training to its test."""

from functools import lru_cache
from types import SimpleNamespace
from typing import Any

from fullgroup.config.selection import SelectorArm
from fullgroup.config.training import MenuTraining
from fullgroup.models.prompts.templates import shipped
from fullgroup.pipeline.plan import Plan, Spec, Wildcards
from fullgroup.pipeline.planned import DATA, TRAINING
from fullgroup.pipeline.specs import arms
from fullgroup.store.fingerprint import digest
from fullgroup.training.heads.settings import EmbedSettings, HeadSettings, ScoreSettings


def head_arms(plan: Plan) -> list[str]:
    """Those that are trained: a grid's points, and not its arm."""
    listed = ((name, arm.settings) for name, arm in plan.arms.items())
    return [name for name, arm in listed if isinstance(arm, MenuTraining) and arm.is_head and not arm.grid]


@lru_cache(maxsize=2)
def sharing(plan: Plan) -> dict[str, list[str]]:
    """By `<model>/<prompts>`, the arms that read the same embeddings. A curve's tasks share theirs."""
    groups: dict[str, list[str]] = {}
    for name in head_arms(plan):
        arm, template = plan.arms[name], arms.template_of(plan, name)
        if isinstance(arm.settings, SelectorArm):
            wording = arms.wording_of(plan, arm.settings)
            prompts = f"selection+{digest([template, wording.model_dump()])[:8]}"
        else:
            prompts = plan.config.tasks[arm.task].curve or arm.task
            prompts += "" if template == shipped("task") else f"+{digest(template)[:8]}"
        groups.setdefault(f"{arm.settings.model}/{prompts}", []).append(name)
    return groups


def embedding(plan: Plan, wildcards: Wildcards) -> Spec:
    name = sharing(plan)[f"{wildcards.model}/{wildcards.prompts}"][0]
    arm = plan.arms[name].settings
    settings = EmbedSettings(template=arms.template_of(plan, name), **_encoder(plan, name))
    if isinstance(arm, SelectorArm):
        settings.prompt = arms.wording_of(plan, arm)
    return Spec(settings, {"section": plan.arms[name].section, "first_arm": name}, ["engine.encoder"])


def training(plan: Plan, wildcards: Wildcards) -> Spec:
    """A frozen head loads no model, and so needs no GPU."""
    usual, folder = arms.training(plan, wildcards), arms.adapter(plan, wildcards).settings
    given = usual.settings.model_dump(exclude_unset=True) | _encoder(plan, wildcards.arm)
    given |= folder.model_dump(include={"chat", "trim", "system", "tool_names"}, exclude_unset=True)
    settings = HeadSettings.model_validate(given | {"library": usual.tags.get("library")})
    tunes = bool(settings.arm.tune_epochs)
    parts = ["policy.head", *["engine.encoder"] * tunes]
    return Spec(
        settings, {**usual.tags, "split": "test"}, parts, usual.functions, work=TRAINING if tunes else DATA
    )


def scoring(plan: Plan, wildcards: Wildcards) -> Spec:
    seeds = sorted(plan.config.seeds_of(plan.arms[wildcards.arm].settings))
    first = training(plan, SimpleNamespace(arm=wildcards.arm, seed=seeds[0]))
    settings = ScoreSettings(**first.settings.model_dump(exclude_unset=True), seeds=seeds)
    tags = {key: value for key, value in first.tags.items() if key != "seed"}
    return Spec(settings, tags, first.parts, first.functions)


def _encoder(plan: Plan, name: str) -> dict[str, Any]:
    return plan.config.models[str(plan.arms[name].settings.model)].pick("prefix", "max_tokens")
