"""The settings of the jobs in which reasoners answer questions, and of the selection study's baselines."""

from typing import Any

from fullgroup.config.reasoners import GRADERS, LETTER_TOKENS, Grading, Reasoner
from fullgroup.config.selection import Selection
from fullgroup.config.study import Study
from fullgroup.pipeline.plan import Plan, Spec, Wildcards
from fullgroup.pipeline.specs.templates import template_text
from fullgroup.selection.baseline_settings import SubsetBaselines, SubsetTfidf
from fullgroup.selection.settings import OutcomeSettings
from fullgroup.training.settings import SubsetReward


def selection_of(config: Study) -> Selection:
    assert config.selection is not None
    return config.selection


def limit(selection: Selection, library: str) -> dict[str, int]:
    """The key `most_tools` of a job's settings; empty where every subset is on the menu."""
    return {"most_tools": most} if (most := selection.menu(library).most) else {}


def outcomes(plan: Plan, wildcards: Wildcards) -> Spec:
    selection, shard = selection_of(plan.config), int(wildcards.shard)
    span = {"start": shard * selection.shard_size, "stop": (shard + 1) * selection.shard_size}
    if selection.suites[wildcards.suite].questions is None:
        span = {}
    return answering(
        plan, wildcards, wildcards.evidence, wildcards.split, span | limit(selection, wildcards.library)
    )


def transfer(plan: Plan, wildcards: Wildcards) -> Spec:
    return answering(plan, wildcards, "real", "test", {})


def answering(plan: Plan, wildcards: Wildcards, evidence: str, split: str, span: dict[str, int]) -> Spec:
    selection = selection_of(plan.config)
    entry, tools = selection.reasoners[wildcards.reasoner], selection.all_libraries()[wildcards.library]
    suite, model = selection.suites[wildcards.suite], plan.config.models[entry.model]
    is_file, generates = suite.loader == "file", entry.answer == "letter"
    asked = entry.pick("model", "answer", "bases")
    if generates:
        asked["max_tokens"] = entry.limit(model, is_file)
    labels = {
        "reasoner": wildcards.reasoner,
        "library": wildcards.library,
        "evidence": evidence,
        "split": split,
    }
    tags = {"section": "selection", "suite": wildcards.suite} | labels
    settings = OutcomeSettings(**labels, **span, tools=tools, answering=Reasoner(**asked))
    settings.template = template_text("reasoner", entry.template)
    if is_file:
        settings.grading, settings.decimal = Grading(**suite.pick(*Grading.model_fields)), suite.decimal
    own = [] if suite.grader in GRADERS else [suite.grader]
    if not generates:
        return Spec(settings, tags, ["engine.scorer"], own)
    # A few tokens hold a letter and little else, so the step's own version covers how they are read.
    is_long = is_file or model.endpoint or model.thinking or asked["max_tokens"] > LETTER_TOKENS
    graders = [*["letter"] * bool(is_long), *[suite.grader] * (is_file and not own)]
    return Spec(settings, tags, [f"grader.{name}" for name in graders], own, generates)


def baselines(plan: Plan, wildcards: Wildcards) -> Spec:
    selection = selection_of(plan.config)
    tools, costs = len(selection.all_libraries()[wildcards.library]), selection.costs(wildcards.library)
    own: dict[str, Any] = {**costs, **limit(selection, wildcards.library)}
    return Spec(
        SubsetBaselines(library=wildcards.library, tools=tools, seeds=sorted(plan.config.seeds), **own),
        tags={"section": "selection", "baselines": True, "library": wildcards.library, "split": "test"},
    )


def tfidf(plan: Plan, wildcards: Wildcards) -> Spec:
    """It sees as many bases as any selector of its library does."""
    selection, library = selection_of(plan.config), wildcards.library
    arms = [arm for arm in selection.arms.values() if arm.library == library] or [selection.training]
    seen = [bases for arm in arms for bases in arm.grid.get("bases", [arm.bases])]
    reward = SubsetReward(name="parsimony", weight=selection.reward.parsimony, **selection.costs(library))
    return Spec(
        SubsetTfidf(
            library=library,
            bases=None if None in seen else max(seen),
            reward=reward,
            **limit(selection, library),
        ),
        tags={"section": "selection", "baselines": True, "tfidf": True, "library": library, "split": "test"},
    )
