"""The settings of the jobs in which reasoners answer questions, and of the selection study's baselines."""

from fullgroup.config.selection import Reasoner, Selection
from fullgroup.config.study import Study
from fullgroup.plan.graph import Plan, Spec, Wildcards
from fullgroup.selection.settings import Answering, SubsetBaselines


def selection_of(config: Study) -> Selection:
    assert config.selection is not None
    return config.selection


def outcomes(plan: Plan, wildcards: Wildcards) -> Spec:
    size = selection_of(plan.config).shard_size
    span = {"start": int(wildcards.shard) * size, "stop": (int(wildcards.shard) + 1) * size}
    return _answering(plan, wildcards, wildcards.evidence, wildcards.split, span)


def transfer(plan: Plan, wildcards: Wildcards) -> Spec:
    return _answering(plan, wildcards, "real", "test", {})


def _answering(plan: Plan, wildcards: Wildcards, evidence: str, split: str, span: dict[str, int]) -> Spec:
    selection = selection_of(plan.config)
    entry, tools = selection.reasoners[wildcards.reasoner], selection.all_libraries()[wildcards.library]
    answering = entry.pick("model", "answer", "bases", *(["max_tokens"] if entry.answer == "letter" else []))
    labels = {
        "reasoner": wildcards.reasoner,
        "library": wildcards.library,
        "evidence": evidence,
        "split": split,
    }
    tags = {"section": "selection", "suite": wildcards.suite} | labels
    return Spec(Answering(**labels, **span, tools=tools, answering=Reasoner(**answering)), tags=tags)


def baselines(plan: Plan, wildcards: Wildcards) -> Spec:
    tools = len(selection_of(plan.config).all_libraries()[wildcards.library])
    return Spec(
        SubsetBaselines(library=wildcards.library, tools=tools, seeds=sorted(plan.config.seeds)),
        {"baselines": "fullgroup.selection.baselines:choose_baselines"},
        tags={"section": "selection", "baselines": True, "library": wildcards.library, "split": "test"},
    )
