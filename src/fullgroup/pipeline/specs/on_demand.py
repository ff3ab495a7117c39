"""The settings of the jobs that ask the training reasoner on demand."""

from dataclasses import replace
from types import SimpleNamespace

from fullgroup.config.selection import Selection, SelectorArm
from fullgroup.pipeline.plan import Plan, Spec, Wildcards
from fullgroup.pipeline.specs import arms
from fullgroup.pipeline.specs.selection import answering, limit, selection_of
from fullgroup.selection.on_demand.settings import DemandArm, DemandSettings, SearchSettings


def training(plan: Plan, wildcards: Wildcards) -> Spec:
    """Its `model` is the reasoner."""
    usual, arm = arms.training(plan, wildcards), plan.arms[wildcards.arm].settings
    assert isinstance(arm, SelectorArm)
    asking, encoder = _asking(plan, arm.library), plan.config.models[str(arm.model)]
    settings = DemandSettings(
        **usual.settings.model_dump(exclude={"arm"}, exclude_unset=True),
        **encoder.pick("prefix", "max_tokens"),
        library=arm.library,
        arm=DemandArm(**arm.used(), most_calls=arm.most_calls),
        asking=asking.settings.model_dump(exclude_unset=True),
    )
    tags, runtime = {**usual.tags, "split": "test"}, {"encoder": encoder.model_dump(mode="json")}
    return replace(
        asking, settings=settings, tags=tags, parts=[*asking.parts, "policy.head"], runtime=runtime
    )


def baselines(plan: Plan, wildcards: Wildcards) -> Spec:
    selection, library = selection_of(plan.config), wildcards.library
    asking = _asking(plan, library)
    given = asking.settings.model_dump(exclude_unset=True) | selection.costs(library)
    settings = SearchSettings(**given, budgets=_budgets(selection, library))
    tags = {"section": "selection", "baselines": True, "library": library, "split": "test"}
    return replace(asking, settings=settings, tags=tags)


def _budgets(selection: Selection, library: str) -> list[int | None]:
    """The largest that is given, and the usual one if an arm has it."""
    own = (arm for arm in selection.arms.values() if arm.library == library)
    given = [calls for arm in own for calls in arm.grid.get("most_calls", [arm.most_calls])]
    return [*sorted(filter(None, given))[-1:], *[None] * (None in given)]


def _asking(plan: Plan, library: str) -> Spec:
    """Dev is graded as the training questions are."""
    selection = selection_of(plan.config)
    who = SimpleNamespace(
        reasoner=selection.reasoner, library=library, suite=selection.suites_with("train")[0]
    )
    return answering(plan, who, "real", "train", limit(selection, library))
