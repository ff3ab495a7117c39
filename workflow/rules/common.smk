# Names that every stage uses.

from types import SimpleNamespace

from fullgroup.pipeline.binding import one_of
from fullgroup.pipeline.planned import ANALYSIS, DATA, DOWNLOAD, INFERENCE, READING, TRAINING, Work
from fullgroup.pipeline.specs.data import downloads

ROOT = study.root
RECORDS, LOGS, BENCHMARKS = (f"{ROOT}/{folder}" for folder in ("records", "logs", "benchmarks"))
SELECTION, DINING = study.config.selection, study.config.dining
ARMS = study.plan.arms
ON_DEMAND = [
    name
    for name, arm in ARMS.items()
    if getattr(arm.settings, "is_on_demand", False) and not arm.settings.grid
]
SCORED_ONLY = [arm for task in study.config.tasks.values() if task.scores_only for arm in task.arms]
ENDPOINTS = [name for name, model in study.config.models.items() if model.endpoint]


wildcard_constraints:
    **dict.fromkeys(["arm", "evidence", "library", "reasoner", "suite"], "[^/]+"),
    seed=r"\d+",


def manifest(model):
    return f"{ROOT}/models/{model}.json"


def downloaded(locations):
    return {name: f"{ROOT}/data/{name}.json" for name in downloads(locations)}


def arm_model(wildcards):
    return manifest(ARMS[wildcards.arm].settings.model)


def arm_start(wildcards):
    arm = ARMS[wildcards.arm].settings
    folder = "adapters" if arm.is_head else "starts"  # a head's job leaves nothing but the selected weights
    return {"start": f"{ROOT}/{folder}/{arm.start_from}/seed{wildcards.seed}"} if arm.start_from else {}


def arms_in(section):
    """Those that are trained: a grid's points, and not its arm."""
    return [name for name, arm in ARMS.items() if arm.section == section and not arm.settings.grid]


def runs_of(section):
    """The config's arms with each of their seeds; for `None`, those of every section."""
    listed = [name for _, name, _ in study.config.arms() if section in (None, ARMS[name].section)]
    kept = [arm for arm in listed if arm not in SCORED_ONLY]
    return [(arm, seed) for arm in kept for seed in study.config.seeds_of(ARMS[arm].settings)]
