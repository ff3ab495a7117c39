"""Jobs that try each way in which the study uses each model, so that a wrong set-up fails in minutes."""

from collections import defaultdict
from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

from pydantic import BaseModel

from fullgroup.config.compute import Compute
from fullgroup.config.dining import Stage
from fullgroup.pipeline.plan import Plan, Spec, model_name
from fullgroup.pipeline.planned import INFERENCE, PlannedJob

Files = dict[str, list[str]]


class TrialSettings(BaseModel):
    script: str
    """The name of the one that is tried, with its `settings`."""
    settings: dict[str, Any]
    records: list[str]
    """The kinds that it writes."""
    weights: str | None
    """The folder of the checkpoints that it writes, or of those that it takes."""
    compute: Compute
    """It changes no result, but it is what a trial tries."""


@dataclass(frozen=True)
class Trial:
    spec: Spec
    inputs: Files


def trials_of(plan: Plan) -> dict[str, Trial]:
    """By `model/use`. Encoders need no trial of their own: the reasoners' trials wait for the tools."""
    uses: dict[str, list[PlannedJob]] = defaultdict(list)
    for job in plan.jobs.values():
        if "model" in job.inputs and (use := _use(job)):
            uses[f"{model_name(job.inputs)}/{use}"].append(job)
    trials: dict[str, Trial] = {}
    for use, jobs in sorted(uses.items()):
        if jobs[0].rule.startswith("train_"):
            trials |= _updating(plan, use, max(jobs, key=_demand))
        else:
            trials[use] = _playing(jobs[0]) if jobs[0].rule == "play_episodes" else _answering(jobs)
    return trials


def _use(job: PlannedJob) -> str | None:
    """Jobs with the same use run the same code on the same model, and one trial stands for them all."""
    match job.rule:
        case "enumerate_outcomes" | "answer_choices":
            return f"answer-{job.settings['answering']['answer']}"
        case "play_episodes":
            return f"play-{job.settings['mode']}"
        case "train_selector" | "train_policy" | "train_philosopher":
            objective = job.settings["arm"]["objective"].replace(":", ".")
            return f"{job.rule}-{objective}-{'free' if job.generates else 'menu'}"
    return None


def _demand(job: PlannedJob) -> tuple[int, ...]:
    """Orders training jobs of one use by what fills memory."""
    arm = job.settings["arm"]
    tools = job.settings["prompt"]["tools"] if job.rule == "train_selector" else 0
    seats = _largest_stage(arm)["philosophers"][0] if job.rule == "train_philosopher" else 0
    return tools, seats, arm["lora_rank"]


def _largest_stage(arm: Mapping[str, Any]) -> dict[str, Any]:
    stages = map(Stage.model_validate, arm["curriculum"])
    stage = max(stages, key=lambda stage: (max(stage.philosophers), max(stage.round_counts)))
    return stage.model_dump() | {"steps": 1, "philosophers": [max(stage.philosophers)]}


def _answering(jobs: list[PlannedJob]) -> Trial:
    settings = {key: jobs[0].settings[key] for key in ("answering", "template")}
    settings["tools"] = max((job.settings["tools"] for job in jobs), key=len)
    inputs = {key: sorted({p for job in jobs for p in job.inputs[key]}) for key in ("questions", "evidence")}
    return _trial(jobs[0], "try_longest_prompts", settings, inputs)


def _playing(job: PlannedJob) -> Trial:
    philosophers, _, turn_order, _ = max(job.settings["games"])
    return _trial(job, job.rule, job.settings | {"games": [[philosophers, 1, turn_order, 1]]}, {})


def _updating(plan: Plan, use: str, job: PlannedJob) -> dict[str, Trial]:
    arm, script = dict(job.settings["arm"]), job.rule
    inputs = {name: paths for name, paths in job.inputs.items() if name != "start"}
    if job.rule == "train_philosopher":
        arm["curriculum"], inputs = [_largest_stage(arm)], {}
        arm.pop("teaching_steps", None)
        if job.generates:  # memory goes by one turn's length; more turns would only take longer
            arm["curriculum"][0]["rounds"] = 2
            arm |= {"groups": job.processes, "group_size": 2}
    else:
        arm |= {"steps": 1, "format_steps": 0}
    if job.rule == "train_selector":  # its rewards would need the whole outcome table
        script, inputs = "try_selector_update", {"questions": job.inputs["questions"]}
    alone = {key: value for key, value in job.settings.items() if key != "partners"}  # which may be untrained
    name = job.tags["arm"]
    weights = f"{plan.root}/preflight/checkpoints/{use}"
    trials = {use: _trial(job, script, alone | {"arm": arm}, inputs, weights)}
    tests = (one for one in plan.jobs.values() if one.tags.get("arm") == name and one.work == INFERENCE)
    if plan.arms[name].settings.learns and (test := next((one for one in tests if one.generates), None)):
        update = {"update": [f"{plan.root}/preflight/{use}.txt"]}
        trials[f"{use}-adapter"] = _trial(
            test, "try_adapter", {"lora_rank": arm["lora_rank"]}, update, weights
        )
    return trials


def _trial(
    job: PlannedJob, script: str, settings: dict[str, Any], inputs: Files, weights: str | None = None
) -> Trial:
    records = [kind for kind in job.outputs if kind != "weights"]
    compute = job.compute.model_copy(update={"report_to": None})
    spec = Spec(
        TrialSettings(script=script, settings=settings, records=records, weights=weights, compute=compute),
        parts=[f"step.{script}", *(part for part in job.parts if not part.startswith("step."))],
        functions=job.functions,
        generates=job.generates,
        processes=job.processes,
        runtime={"compute": compute.model_dump(mode="json")},
        work=job.work._replace(minutes=15, minutes_per_billion=1),
    )
    return Trial(spec, inputs | {"model": job.inputs["model"]})
