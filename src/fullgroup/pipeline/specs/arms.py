"""The settings of one arm and seed, from training to its test. Selectors and tasks' policies share them."""

from pathlib import Path

from fullgroup.config.dining import Philosopher
from fullgroup.config.models import THINKING_TOKENS
from fullgroup.config.selection import SelectorArm
from fullgroup.config.training import MenuTraining, Training
from fullgroup.errors import UserError
from fullgroup.models.hub.devices import NO_FLOAT32_LORA
from fullgroup.pipeline.plan import Plan, Spec, Wildcards
from fullgroup.pipeline.specs.selection import limit, selection_of
from fullgroup.pipeline.specs.tasks import task_tags
from fullgroup.pipeline.specs.templates import template_text
from fullgroup.training.settings import (
    DECODINGS,
    EvalSettings,
    ExportSettings,
    Run,
    SelectorWording,
    SubsetReward,
    TrainedArm,
    TrainSettings,
)


def training(plan: Plan, wildcards: Wildcards) -> Spec:
    run, arm, tags = _run(plan, wildcards)
    assert isinstance(arm, MenuTraining)
    learns = arm.learns
    settings = TrainSettings(name=run.name, seed=run.seed, arm=TrainedArm(**arm.used()))
    settings.template, task = template_of(plan, run.name), plan.config.tasks.get(plan.arms[run.name].task)
    if task and task.is_logged:
        settings.max_weight = task.max_weight
    if isinstance(arm, SelectorArm):
        settings.prompt = wording_of(plan, arm)
        settings.reward = SubsetReward(**selection_of(plan.config).reward_of(arm)) if learns else None
    processes = plan.config.compute.processes if learns else 1
    parts, is_free = settings.arm.parts(), arm.mode == "free"
    return Spec(settings, tags, parts, arm.functions(), generates=is_free, processes=processes)


def sweep(plan: Plan, wildcards: Wildcards) -> Spec:
    return _evaluating(plan, wildcards, "dev")


def evaluation(plan: Plan, wildcards: Wildcards) -> Spec:
    return _evaluating(plan, wildcards, "test")


def checkpoint_choice(plan: Plan, wildcards: Wildcards) -> Spec:
    run, _, tags = _run(plan, wildcards)
    return Spec(run, tags=tags)


def adapter(plan: Plan, wildcards: Wildcards) -> Spec:
    """It names a local base model by its absolute path, and so is written again when that moves."""
    run, arm, tags = _run(plan, wildcards)
    assert isinstance(arm, MenuTraining | Philosopher)
    base = Path(plan.config.models[str(arm.model)].source).expanduser()
    settings = ExportSettings(
        **dict(run),
        base=str(base.resolve()) if base.is_dir() else None,
        temperature=arm.temperature,
        policy=arm.policy if isinstance(arm, MenuTraining) else "sum",
        template=template_of(plan, run.name),
    )
    if isinstance(arm, SelectorArm):
        settings.prompt = wording_of(plan, arm)
        settings.tool_names = list(selection_of(plan.config).all_libraries()[arm.library])
    elif isinstance(arm, MenuTraining):
        task = plan.config.tasks[str(tags["task"])]
        settings.chat, settings.system = task.chat, task.system
        settings.trim = task.chat if task.trim is None else task.trim
    elif dining := plan.config.dining:
        settings.reply = dining.protocol_of(str(arm.model)).reply
    return Spec(settings, tags, [f"policy.{settings.policy}"], runtime={"generates": arm.generates})


def _evaluating(plan: Plan, wildcards: Wildcards, split: str) -> Spec:
    run, arm, tags = _run(plan, wildcards)
    assert isinstance(arm, MenuTraining)
    decoding = arm.decoding[:1] if split == "dev" else DECODINGS
    used = arm.pick("policy", "temperature", "lora_rank")
    settings = EvalSettings(**dict(run), **used, decoding=decoding, template=template_of(plan, run.name))
    if isinstance(arm, SelectorArm):
        settings.prompt, settings.library = wording_of(plan, arm), arm.library
    if "free" in decoding and plan.config.models[str(arm.model)].thinking:
        settings.thinking_tokens = THINKING_TOKENS
    parts = [f"policy.{arm.policy}", "engine.scorer"]
    return Spec(settings, tags | {"split": split}, parts, generates="free" in decoding)


def _run(plan: Plan, wildcards: Wildcards) -> tuple[Run, Training, dict[str, object]]:
    run, arm = Run(name=wildcards.arm, seed=wildcards.seed), plan.arms[wildcards.arm]
    model = plan.config.models[str(arm.settings.model)]
    if (model.engine, model.dtype) == ("vllm", "float32"):
        raise UserError(
            f"models.{arm.settings.model}: the arm {run.name} trains an adapter, and {NO_FLOAT32_LORA}; "
            "set `engine: auto`, or `dtype: auto`, which is float32 on a CPU"
        )
    tags = task_tags(arm.task) if arm.task else {"section": arm.section}
    tags |= {"arm": run.name, "seed": run.seed}
    if isinstance(arm.settings, SelectorArm):
        tags["library"] = arm.settings.library
    return run, arm.settings, tags


def template_of(plan: Plan, name: str) -> str:
    arm, config = plan.arms[name], plan.config
    if isinstance(arm.settings, SelectorArm):
        return template_text("selector", arm.settings.template)
    if arm.task:
        return template_text("task", config.tasks[arm.task].template)
    assert config.dining is not None
    return template_text("philosopher", config.dining.protocol_of(str(arm.settings.model)).template)


def wording_of(plan: Plan, arm: SelectorArm) -> SelectorWording:
    selection = selection_of(plan.config)
    tools = selection.all_libraries()[arm.library]
    described = [", ".join(filter(None, [tool, selection.tools.description(tool)])) for tool in tools]
    return SelectorWording(
        tools=len(tools),
        descriptions=described if arm.tool_names == "described" else None,
        tagged=arm.replies == "tagged",
        bases=arm.bases,
        **({} if selection.is_about_dna else {"dna": False}),
        **limit(selection, arm.library),
    )
