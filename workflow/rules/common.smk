# Names that every stage uses.

from types import SimpleNamespace

from fullgroup.plan.binding import one_of
from fullgroup.plan.pipeline import arms_of

ROOT = study.root
RECORDS, LOGS, BENCHMARKS = (f"{ROOT}/{folder}" for folder in ("records", "logs", "benchmarks"))
SELECTION, DINING = study.config.selection, study.config.dining
ARMS = arms_of(study.config)
ENDPOINTS = [name for name, model in study.config.models.items() if model.endpoint]


wildcard_constraints:
    **dict.fromkeys(["arm", "evidence", "library", "reasoner", "suite"], "[^/]+"),
    seed=r"\d+",


def manifest(model):
    return f"{ROOT}/models/{model}.json"


def arm_model(wildcards):
    return manifest(ARMS[wildcards.arm].settings.model)


def arms_in(section):
    """Those of every section for `None`."""
    return [name for name, arm in ARMS.items() if section in (None, arm.section)]


def runs_of(section):
    return [(arm, seed) for arm in arms_in(section) for seed in study.config.seeds_of(ARMS[arm].settings)]
