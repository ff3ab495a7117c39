"""What was run, for a reader who has not seen the config."""

from typing import NamedTuple

from fullgroup.config.dining import Philosopher
from fullgroup.config.objectives import OBJECTIVES
from fullgroup.config.selection import SelectorArm
from fullgroup.config.study import Study
from fullgroup.config.training import MenuTraining, Training
from fullgroup.store.records import Row

_OBJECTIVES = {objective.name: objective.description for objective in OBJECTIVES} | {
    "full_group": "full-group: every action is tried at a drawn turn",
    "natural": "the natural objective: full-group advantages, on the model's own probabilities",
}


class ArmFacts(NamedTuple):
    name: str
    section: str
    model: str
    training: str
    seeds: str


class ModelFacts(NamedTuple):
    name: str
    source: str
    revision: str


def arms(config: Study) -> list[ArmFacts]:
    return [_arm(config, section, name, arm) for section, name, arm in config.arms()]


def _arm(config: Study, section: str, name: str, arm: Training) -> ArmFacts:
    assert isinstance(arm, MenuTraining | Philosopher)
    objective = _OBJECTIVES.get(arm.objective, arm.objective)
    facts = [objective + (f", in {arm.mode} mode" if arm.objective == "grpo" else "")]
    if isinstance(arm, MenuTraining):
        facts += [f"{key} {value}" for key, value in sorted((arm.objective_settings or {}).items())]
        facts.append(f"policy {arm.policy}")
    if arm.start_from:
        facts.append(f"starts from {arm.start_from}")
    if arm.learns:
        if isinstance(arm, SelectorArm | Philosopher):
            facts.append(f"reward {arm.reward}")
        steps = arm.total_steps if isinstance(arm, Philosopher) else arm.steps
        facts.append(f"{steps} updates" if steps else f"{getattr(arm, 'epochs', 0)} epochs")
        facts.append(f"learning rate {arm.learning_rate:g}")
    source, seeds = config.models[str(arm.model)].source, ", ".join(map(str, config.seeds_of(arm)))
    return ArmFacts(name, section.partition(".")[0], source, "; ".join(facts), seeds)


def models(config: Study, headers: list[Row]) -> list[ModelFacts]:
    """Each model that ran, at the revision that its records name."""
    ran = [header for header in headers if "model_revision" in header]
    revisions = {header["settings"]["model"]["source"]: header["model_revision"] for header in ran}
    return [
        ModelFacts(name, model.source, revisions[model.source] or "unknown")
        for name, model in sorted(config.models.items())
        if model.source in revisions
    ]
