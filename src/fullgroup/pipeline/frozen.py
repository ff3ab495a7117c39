"""A plan as a content-named file, so that a queued job never sees a config that was edited since."""

import json
from dataclasses import fields
from pathlib import Path

from fullgroup.config.study import Study
from fullgroup.errors import UserError
from fullgroup.pipeline.plan import Plan
from fullgroup.pipeline.planned import PlannedJob
from fullgroup.store.atomic import write_text
from fullgroup.store.fingerprint import digest

PLANS = Path(".snakemake/fullgroup/plans")


def freeze(plan: Plan) -> Path:
    content = {
        "config": plan.config.model_dump(mode="json"),
        "root": plan.root,
        "targets": plan.targets,
        "jobs": [
            {field.name: getattr(job, field.name) for field in fields(PlannedJob)}
            for job in plan.jobs.values()
        ],
    }
    text = json.dumps(content)
    path = PLANS / f"{digest(text)}.json"
    if not path.exists():
        write_text(path, text)
    return path.resolve()


def thaw(path: Path | str) -> Plan:
    try:
        content = json.loads(Path(path).read_text())
    except FileNotFoundError:
        raise UserError(f"the frozen plan {path} is gone; start snakemake again") from None
    plan = Plan(Study.model_validate(content["config"]), content["root"])
    plan.targets = content["targets"]
    for job in content["jobs"]:
        plan.insert(PlannedJob(**job))
    return plan
