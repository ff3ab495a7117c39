"""The settings of one arm and seed, from training to its test. Selectors and tasks' policies share them."""

from pathlib import Path

from fullgroup.config.selection import SelectorArm
from fullgroup.config.training import MenuTraining, Training
from fullgroup.plan.graph import Plan, Spec, Wildcards
from fullgroup.plan.selection import selection_of
from fullgroup.plan.tasks import task_tags
from fullgroup.training.settings import Choosing, Learning, Run, SelectorWording, SubsetReward

_MENUS = {"selection": "fullgroup.selection.menus:SelectorMenus", "tasks": "fullgroup.tasks.policy:TaskMenus"}
_DEV_SCORES = {
    "selection": "fullgroup.selection.checkpoints:dev_scores",
    "tasks": "fullgroup.tasks.checkpoints:dev_scores",
    "dining": "fullgroup.dining.checkpoints:dev_scores",
}


def training(plan: Plan, wildcards: Wildcards) -> Spec:
    run, arm, menus, tags = _run(plan, wildcards)
    assert isinstance(arm, MenuTraining)
    learns = arm.objective != "untrained"
    settings = Learning(name=run.name, seed=run.seed, arm=MenuTraining(**arm.used()))
    if isinstance(arm, SelectorArm):
        settings.prompt = _wording(plan, arm)
        settings.reward = SubsetReward(**selection_of(plan.config).reward_of(arm)) if learns else None
    return Spec(
        settings, menus, arm.code(), tags, {"processes": plan.config.compute.processes if learns else 1}
    )


def sweep(plan: Plan, wildcards: Wildcards) -> Spec:
    return _choosing(plan, wildcards, "dev")


def evaluation(plan: Plan, wildcards: Wildcards) -> Spec:
    return _choosing(plan, wildcards, "test")


def checkpoint_choice(plan: Plan, wildcards: Wildcards) -> Spec:
    run, _, _, tags = _run(plan, wildcards)
    return Spec(run, {"dev_scores": _DEV_SCORES[str(tags["section"])]}, tags=tags)


def adapter(plan: Plan, wildcards: Wildcards) -> Spec:
    """It names a local base model by its absolute path, and so is written again when that moves."""
    run, arm, _, tags = _run(plan, wildcards)
    base = Path(plan.config.models[str(arm.model)].source).expanduser()
    settings = run.model_dump() | {"base": str(base.resolve()) if base.is_dir() else None}
    return Spec(settings, tags=tags, runtime={"loads_weights": False})


def _choosing(plan: Plan, wildcards: Wildcards, split: str) -> Spec:
    run, arm, menus, tags = _run(plan, wildcards)
    settings = Choosing(name=run.name, seed=run.seed, temperature=arm.temperature)
    if isinstance(arm, SelectorArm):
        settings.prompt, settings.library, settings.lora_rank = (
            _wording(plan, arm),
            arm.library,
            arm.lora_rank,
        )
        settings.decoding = arm.decoding[:1] if split == "dev" else sorted(arm.decoding)
    return Spec(settings, menus, tags=tags | {"split": split})


def _run(plan: Plan, wildcards: Wildcards) -> tuple[Run, Training, dict[str, str], dict[str, object]]:
    run, arm = Run(name=wildcards.arm, seed=wildcards.seed), plan.arms[wildcards.arm]
    tags = task_tags(arm.task) if arm.task else {"section": arm.section}
    tags |= {"arm": run.name, "seed": run.seed}
    if isinstance(arm.settings, SelectorArm):
        tags["library"] = arm.settings.library
    return run, arm.settings, {"menus": _MENUS.get(arm.section, "")}, tags


def _wording(plan: Plan, arm: SelectorArm) -> SelectorWording:
    selection = selection_of(plan.config)
    tools = selection.all_libraries()[arm.library]
    described = [f"{tool}, {selection.tools.description(tool)}" for tool in tools]
    return SelectorWording(
        tools=len(tools),
        descriptions=described if arm.tool_names == "described" else None,
        tagged=arm.replies == "tagged",
        bases=arm.bases,
    )
