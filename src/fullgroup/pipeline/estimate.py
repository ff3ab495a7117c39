"""What each of a study's jobs will take: as measured where it has run, and else as assumed."""

import csv
from collections import defaultdict
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path

from fullgroup.errors import UserError
from fullgroup.models.hub.size import model_billions
from fullgroup.pipeline import attempts, resources, workload
from fullgroup.pipeline.leftovers import size_of
from fullgroup.pipeline.plan import Plan, model_name
from fullgroup.pipeline.planned import PlannedJob
from fullgroup.pipeline.site import Site
from fullgroup.pipeline.status import standings
from fullgroup.pipeline.workload import Workload, Workloads

# Tokens a second in a forward pass of a model of one billion parameters.
ON_GPU, ON_CORE = 100_000, 100
START, LOADING, CALL = 5, 20, 2
ANSWER_BYTES, RECORD_BYTES = 200, 50_000


def assumptions(site: Site) -> list[str]:
    speed = (
        f"{ON_GPU:,} tokens a second on a GPU" if site.gpus_per_node else f"{ON_CORE} tokens a second a core"
    )
    return [
        f"A model of 1B reads {speed}, and a larger one proportionally fewer.",
        f"A job starts in {START} s, a model loads in {LOADING} s, and an endpoint answers in {CALL} s.",
        *workload.ASSUMPTIONS,
        f"An answer takes {ANSWER_BYTES} bytes, a record {RECORD_BYTES // 1000} kB, and a hub model 2 GB a "
        "billion parameters. Data sets are left out.",
    ]


@dataclass(frozen=True)
class Estimate:
    job: PlannedJob
    is_finished: bool
    is_measured: bool
    """By its own benchmark file, or by those of its rule on the same model."""
    hours: float
    gpu_hours: float
    endpoint_calls: int
    disk_bytes: float


def estimates(plan: Plan, site: Site) -> list[Estimate]:
    wanted = [s for s in standings(plan) if s.job.rule != "preflight_model"]
    loads = Workloads(plan, (s.job.name for s in wanted if s.state == "finished"))
    load = {s.job.name: loads.of(s.job) for s in wanted}
    assumed = {s.job.name: seconds(plan, s.job, load[s.job.name], site) for s in wanted}
    # A job that is out of date was timed on other settings.
    timed = {s.job.name: time for s in wanted if s.state == "finished" and (time := _benchmark(s.job))}
    alike = defaultdict(list)
    for name in timed:
        alike[_kind(plan.jobs[name])].append(name)
    found = []
    for standing in wanted:
        job, peers = standing.job, alike[_kind(standing.job)]
        scale = sum(map(timed.__getitem__, peers)) / sum(map(assumed.__getitem__, peers)) if peers else 1
        hours = timed.get(job.name, scale * assumed[job.name]) / 3600
        calls = load[job.name].calls if job.uses_endpoint else 0
        is_finished = standing.state == "finished"
        disk = _bytes(plan, job, load[job.name], is_finished)
        found.append(
            Estimate(job, is_finished, bool(peers), hours, hours * resources.gpus(job, site), calls, disk)
        )
    return found


def _kind(job: PlannedJob) -> tuple[object, ...]:
    model = model_name(job.inputs) if "model" in job.inputs else None
    return job.rule, model, job.tags.get("tool"), job.generates


def _benchmark(job: PlannedJob) -> float | None:
    """None for a job that went on from saved work, or took its outputs back."""
    path = job.runtime.get("benchmark")
    if path and not attempts.partial_note(path).exists():
        with suppress(OSError, ValueError, KeyError, StopIteration), Path(path).open() as file:
            return float(next(csv.DictReader(file, delimiter="\t"))["s"])
    return None


def seconds(plan: Plan, job: PlannedJob, load: Workload, site: Site) -> float:
    if not load.tokens:
        return START
    model = plan.config.models[model_name(job.inputs)]
    if model.endpoint:
        return START + load.calls * CALL / model.endpoint.concurrency
    speed = ON_GPU * resources.gpus(job, site) or ON_CORE * resources.threads(job)
    return START + LOADING + load.tokens * _billions(plan, model_name(job.inputs)) / speed


def _billions(plan: Plan, name: str) -> float:
    if (size := model_billions(plan.config.models[name], plan.config.folders.models)) is None:
        raise UserError(
            f"the size of the model {name} is not known until `snakemake download` has fetched it; "
            f"or set models.{name}.billions"
        )
    return size


def _bytes(plan: Plan, job: PlannedJob, load: Workload, is_finished: bool) -> float:
    outputs = [Path(path) for path in job.outputs.values()]
    beside: float = ANSWER_BYTES * load.calls
    if job.rule == "download_model" and job.settings["origin"] == "hub":
        beside = 2e9 * _billions(plan, outputs[0].stem)
    if is_finished:
        return beside + sum(size_of(path) for path in outputs if path.exists())
    if "arm" in job.tags and (adapters := load.checkpoints or "adapter" in job.outputs):
        arm = plan.arms[job.tags["arm"]].settings
        # LoRA on every linear layer, in float32: 40M parameters at rank 16 on a model of 7B.
        beside += adapters * 2.8e6 * arm.lora_rank * _billions(plan, str(arm.model)) ** (2 / 3)
    return beside + RECORD_BYTES * len(outputs)
