"""What a job asks of the scheduler, from its step's work and its model's size. These are estimates."""

import math

from fullgroup.config.models import Model
from fullgroup.models.hub.size import model_billions
from fullgroup.pipeline.planned import DATA, PlannedJob
from fullgroup.pipeline.site import Site

Request = dict[str, object]
"""Snakemake's resources, by name."""


def threads(job: PlannedJob) -> int:
    return job.compute.threads * job.processes if job.loads_weights else 1


def billions(job: PlannedJob) -> float | None:
    """Of the weights that the job holds at once. None until they have been downloaded."""
    models = map(Model.model_validate, (job.runtime.get("players") or {"": job.runtime["model"]}).values())
    sizes = [model_billions(model, job.folders.models) for model in models if not model.endpoint]
    return None if None in sizes else max(filter(None, sizes), default=0) * job.runtime.get("at_once", 1)


def weights_gb(job: PlannedJob) -> float:
    return (billions(job) or 0) * (4 if job.runtime["model"]["dtype"] == "float32" else 2)


def gpu_memory_gb(job: PlannedJob) -> float:
    """The least that a job needs: on each GPU if it trains, and over all of its GPUs if not."""
    if job.work.kind != "training":
        return 1.1 * weights_gb(job) + 6  # and a key-value cache
    copies = 2 if job.generates and job.runtime["model"]["engine"] != "transformers" else 1
    return (copies + 0.15) * weights_gb(job) + 10  # and LoRA's optimizer, activations and logits


def gpus(job: PlannedJob, site: Site) -> int:
    if not (job.loads_weights and site.gpus_per_node):
        return 0
    if job.work.kind == "training":
        return job.processes
    # Tensor parallelism divides the attention heads, whose number is mostly a power of two.
    needed = math.ceil(gpu_memory_gb(job) / (job.compute.vllm_memory * site.gpu_memory_gb))
    return min(2 ** math.ceil(math.log2(needed)), site.gpus_per_node)


def request(job: PlannedJob, site: Site, attempt: int = 1) -> Request:
    """A job that ran out of time asks for more, up to the site's limit."""
    count = gpus(job, site)
    minutes, memory_gb = float(DATA.minutes), float(job.work.memory_gb)
    if job.loads_weights:
        minutes = job.work.minutes + job.work.minutes_per_billion * (size := billions(job) or 0)
        # Weights pass through memory on their way to a GPU; without one they stay there, in float32,
        # beside as much again for a cache or activations.
        memory_gb = (12 + weights_gb(job) if count else 6 + 8 * size) * job.processes
    return site.placing(count) | {
        # `threads` alone would be capped at the login node's cores.
        "cpus_per_task": threads(job),
        "mem_mb": math.ceil(memory_gb) * 1000,
        "runtime": min(math.ceil(minutes) * attempt, site.max_runtime),
    }
