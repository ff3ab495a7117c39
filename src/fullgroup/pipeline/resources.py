"""What a job asks of the scheduler, from its kind and its model's size. These are estimates."""

import math
from collections.abc import Mapping
from typing import Any

from fullgroup.pipeline.planned import PlannedJob
from fullgroup.pipeline.site import Site

Request = dict[str, object]
"""Snakemake's resources, by name."""

# Minutes: a fixed part, and a part for each billion parameters.
MINUTES = {"small": (60, 0), "preflight": (15, 1), "inference": (60, 15), "training": (180, 60)}


def uses_endpoint(job: PlannedJob) -> bool:
    return bool(job.runtime.get("model", {}).get("endpoint"))


def generates(settings: Mapping[str, Any]) -> bool:
    """Whether a job with these settings may generate text. Unless they show that it only scores, it may."""
    if isinstance(arm := settings.get("arm"), dict):
        return arm.get("mode") == "free"
    scores = (
        settings.get("mode") == "menu",
        settings.get("decoding") == ["argmax"],
        settings.get("answering", {}).get("answer") == "text",
    )
    return not any(scores)


def uses_engine(settings: Mapping[str, Any]) -> bool:
    """Whether it surely has an engine generate. TRL's arms do so by themselves."""
    answers = settings.get("answering", {}).get("answer") == "letter"
    return answers or str(settings.get("mode")).startswith("free") or "free" in settings.get("decoding", ())


def kind(job: PlannedJob) -> str:
    if "model" not in job.runtime or uses_endpoint(job) or not job.runtime.get("loads_weights", True):
        return "small"
    if job.rule.startswith("preflight"):
        return "preflight"
    return "training" if "processes" in job.runtime else "inference"


def threads(job: PlannedJob) -> int:
    return 1 if kind(job) == "small" else job.compute.threads * job.runtime.get("processes", 1)


def weights_gb(job: PlannedJob) -> float:
    model = job.runtime["model"]
    return model["billions"] * (4 if model["dtype"] == "float32" else 2)


def gpu_memory_gb(job: PlannedJob) -> float:
    """The least that a job needs: on each GPU if it trains, and over all of its GPUs if not."""
    if kind(job) == "small":
        return 0
    weights = weights_gb(job)
    if "processes" not in job.runtime:
        return 1.1 * weights + 6  # and a key-value cache
    with_vllm = generates(job.settings) and job.runtime["model"]["engine"] != "transformers"
    copies = 2 if with_vllm else 1
    return (copies + 0.15) * weights + 10  # and LoRA's optimizer, activations and logits


def gpus(job: PlannedJob, site: Site) -> int:
    if kind(job) == "small" or not site.gpus_per_node:
        return 0
    if "processes" in job.runtime:
        return job.runtime["processes"]
    # Tensor parallelism divides the attention heads, whose number is mostly a power of two.
    needed = math.ceil(gpu_memory_gb(job) / (job.compute.vllm_memory * site.gpu_memory_gb))
    return min(2 ** math.ceil(math.log2(needed)), site.gpus_per_node)


def request(job: PlannedJob, site: Site, attempt: int = 1) -> Request:
    """A job that ran out of time asks for more, up to the site's limit."""
    if attempt > 1 and job.failure.exists():  # all that it will do is to repeat its error
        return site.placing(0) | {"cpus_per_task": 1, "mem_mb": 2000, "runtime": min(10, site.max_runtime)}
    count = gpus(job, site)
    fixed, per_billion = MINUTES[kind(job)]
    minutes, memory_gb = float(fixed), 16.0 if job.rule == "build_questions" else 8.0
    if kind(job) != "small":
        minutes += per_billion * job.runtime["model"]["billions"]
        # Weights pass through memory on their way to a GPU; without one they stay there, in float32.
        held = weights_gb(job) if count else 2 * gpu_memory_gb(job)
        memory_gb = (12 + held) * job.runtime.get("processes", 1)
    return site.placing(count) | {
        # `threads` alone would be capped at the login node's cores.
        "cpus_per_task": threads(job),
        "mem_mb": math.ceil(memory_gb) * 1000,
        "runtime": min(math.ceil(minutes) * attempt, site.max_runtime),
    }
