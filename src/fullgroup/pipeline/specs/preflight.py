"""Jobs that try each way in which the study uses each model, so that a wrong set-up fails in minutes."""

from collections import defaultdict
from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

from fullgroup.config.dining import Stage
from fullgroup.pipeline.plan import Plan, Spec, model_name
from fullgroup.pipeline.planned import PlannedJob
from fullgroup.pipeline.resources import uses_engine

TRIALS = "fullgroup.pipeline.trials"


@dataclass(frozen=True)
class Trial:
    spec: Spec
    inputs: Mapping[str, list[str]]


def trials_of(plan: Plan) -> dict[str, Trial]:
    """By `model/use`. Encoders need no trial of their own: the reasoners' trials wait for the tools."""
    uses: dict[str, list[PlannedJob]] = defaultdict(list)
    for job in plan.jobs.values():
        if job.rule != "preflight_model" and (use := _use(job)):
            uses[use].append(job)
    trials = {}
    for use, jobs in sorted(uses.items()):
        if "answering" in jobs[0].settings:
            trials[use] = _answering(plan, jobs)
        elif jobs[0].rule == "play_episodes":
            trials[use] = _playing(plan, jobs[0])
        else:
            trials |= _updating(plan, use, max(jobs, key=_demand))
    return trials


def preflight_targets(plan: Plan) -> list[str]:
    return [job.name for job in plan.jobs.values() if job.rule == "preflight_model"]


def _use(job: PlannedJob) -> str | None:
    """Jobs with the same use run the same code on the same model, and one trial stands for them all."""
    if "model" not in job.runtime:
        return None
    if "answering" in job.settings:
        return f"{model_name(job.inputs)}/answer-{job.settings['answering']['answer']}"
    if job.rule == "play_episodes":
        return f"{model_name(job.inputs)}/play-{job.settings['mode']}"
    if "processes" in job.runtime:
        arm = job.settings["arm"]
        return f"{model_name(job.inputs)}/{job.rule}-{arm['objective']}-{arm.get('mode', 'menu')}"
    return None


def _demand(job: PlannedJob) -> tuple[int, ...]:
    """Orders training jobs of one use by what fills memory."""
    arm = job.settings["arm"]
    tools = job.settings["prompt"]["tools"] if job.rule == "train_selector" else 0
    return tools, _largest_stage(arm)["philosophers"][0] if "curriculum" in arm else 0, arm["lora_rank"]


def _largest_stage(arm: Mapping[str, Any]) -> dict[str, Any]:
    stage = max(
        map(Stage.model_validate, arm["curriculum"]), key=lambda s: (max(s.philosophers), max(s.round_counts))
    )
    return stage.model_dump() | {"steps": 1, "philosophers": [max(stage.philosophers)]}


def _answering(plan: Plan, jobs: list[PlannedJob]) -> Trial:
    settings = {
        "answering": jobs[0].settings["answering"],
        "template": jobs[0].settings["template"],
        "tools": max((job.settings["tools"] for job in jobs), key=len),
    }
    inputs = {
        name: sorted({p for job in jobs for p in job.inputs[name]}) for name in ("questions", "evidence")
    }
    return _trial(plan, jobs[0], f"{TRIALS}:answer_longest", settings, inputs)


def _playing(plan: Plan, job: PlannedJob) -> Trial:
    philosophers, _, turn_order, _ = max(job.settings["games"])
    return _trial(plan, job, job.entry, job.settings | {"games": [[philosophers, 1, turn_order, 1]]}, {})


def _updating(plan: Plan, use: str, job: PlannedJob) -> dict[str, Trial]:
    arm = dict(job.settings["arm"])
    if "curriculum" in arm:
        arm["curriculum"] = [_largest_stage(arm)]
        arm.pop("teaching_steps", None)
    else:
        arm |= {"steps": 1, "format_steps": 0}
    entry, inputs = job.entry, job.inputs
    if job.rule == "train_selector":  # its rewards would need the whole outcome table
        entry, inputs = f"{TRIALS}:update_selector", {"questions": job.inputs["questions"]}
    alone = {key: value for key, value in job.settings.items() if key != "partners"}  # which may be untrained
    trials = {use: _trial(plan, job, entry, alone | {"arm": arm}, {} if "curriculum" in arm else inputs)}
    if plan.arms[job.settings["name"]].settings.learns and _generates(plan, job.settings["name"]):
        settings = {"name": job.settings["name"], "seed": job.settings["seed"], "lora_rank": arm["lora_rank"]}
        update = {"update": [f"{plan.root}/preflight/{use}.txt"]}
        trials[f"{use}-adapter"] = _trial(plan, job, f"{TRIALS}:generate_with_adapter", settings, update)
    return trials


def _generates(plan: Plan, arm: str) -> bool:
    jobs = (job for job in plan.jobs.values() if job.tags.get("arm") == arm)
    return any(uses_engine(job.settings) for job in jobs)


def _trial(
    plan: Plan, job: PlannedJob, entry: str, settings: Mapping[str, object], inputs: Mapping[str, list[str]]
) -> Trial:
    kinds = [kind for kind in job.outputs if kind != "weights"]
    spec = Spec(
        # Memory settings change no result, but they are what a trial tries.
        {**settings, "trial": {"kinds": kinds}} | plan.config.pick("compute"),
        job.parts | {"trial": entry},
        job.modules,
        runtime={"processes": job.runtime["processes"]} if "arm" in settings else {},
    )
    return Trial(spec, {**inputs, "model": job.inputs["model"]})
