"""Recognises what release 0.1.0 made, so that an upgrade repeats no work.

Its outputs name their code by a fingerprint that no later code has. Those that it would have made of today's
config get a receipt, once, and from then on follow today's code like any other. Jobs that run a user's own
code are run again, since that may have changed.
"""

import json
from collections.abc import Callable, Mapping
from contextlib import suppress
from pathlib import Path

from fullgroup.config.training import MenuTraining
from fullgroup.pipeline.plan import Plan
from fullgroup.pipeline.planned import PlannedJob
from fullgroup.pipeline.provenance import Provenance, record_header
from fullgroup.store.fingerprint import digest

Header = Mapping[str, object]

# The other rules' records name their code.
_CODE = {"download_model": "157963a95e680b7f74abfff7", "download_data": "2b1a7564b9b5c8952d6b3444"}
RELEASED_WORDING = {
    "task": "ad5e399589778b4def45af00",
    "selector": "d21fb52e87dcd576f20a58e6",
    "reasoner": "1760823d93ed0aa50b40dc1f",
    "philosopher": "d6059ff71f8c33ef31dd7455",
}
"""The digests of the templates that word prompts as it did."""


def release_fingerprints(plan: Plan, header_of: Callable[[str], Header | None]) -> dict[str, str]:
    """By job, the fingerprint that the release gave it. `header_of` finds an output's provenance."""
    found: dict[str, str] = {}
    for job in plan.jobs.values():
        headers = (header for path in job.outputs.values() if (header := header_of(path)))
        if code := _CODE.get(job.rule) or next((h.get("code") for h in headers if "key" not in h), None):
            upstream = {
                name: [found.get(plan.makers[path].name) for path in paths if path in plan.makers]
                for name, paths in job.inputs.items()
                if name != "weights"
            }
            found[job.name] = digest([job.rule, _released_settings(plan, job), code, upstream])
    return found


def _released_settings(plan: Plan, job: PlannedJob) -> Mapping[str, object]:
    """It had no templates, and tested an arm only in the decodings that it listed, a task's by arg-max."""
    settings = dict(job.settings)
    if "protocol" in settings:
        settings["protocol"] = dict(settings["protocol"])
    worded = settings.get("protocol", settings)
    if digest(worded.get("template")) in RELEASED_WORDING.values():
        del worded["template"]
    if job.rule not in ("evaluate_selector", "evaluate_policy"):
        return settings
    arm = plan.arms[job.settings["name"]].settings
    assert isinstance(arm, MenuTraining)
    if job.rule == "evaluate_policy":
        later = ("decoding", "lora_rank") if arm.decoding == ["argmax"] else ()
        return {key: value for key, value in settings.items() if key not in later}
    model = plan.config.models[str(arm.model)].identity("free" in arm.decoding)
    return settings | {"decoding": sorted(arm.decoding), "model": model}


def adopt_release_outputs(plan: Plan) -> None:
    made = Provenance(plan.root)

    def is_unclaimed(path: str) -> bool:
        return Path(path).is_file() and not any(stamp.key for stamp in made.stamps(path))

    if not any(map(is_unclaimed, plan.makers)):
        return
    for name, fingerprint in release_fingerprints(plan, record_header).items():
        job = plan.jobs[name]
        adopted = [p for p in job.outputs.values() if is_unclaimed(p) and _fingerprint(p) == fingerprint]
        if not runs_own_code(job):
            for path in adopted:
                made.accept(job, path)
            if adopted and Path(job.outputs.get("weights", "-")).is_dir():
                made.accept(job, job.outputs["weights"], content=fingerprint)  # spares reading gigabytes


def _fingerprint(path: str) -> object:
    with suppress(ValueError, AttributeError):
        return (record_header(path) or json.loads(Path(path).read_bytes())).get("fingerprint")
    return None


def runs_own_code(job: PlannedJob) -> bool:
    return any(not module.startswith("fullgroup.") for module in job.modules)
