"""Tells before the queue that a GPU job would lack the C compiler with which Triton starts its kernels."""

import os
import sys
from functools import cache
from importlib.util import find_spec

from fullgroup.errors import UserError
from fullgroup.models.hub.devices import GET_COMPILER, NO_COMPILER, VISIBLE, driver_version, has_c_compiler
from fullgroup.pipeline.planned import PlannedJob

_ON_TRL = {"objective.dpo", "objective.grpo_free", "objective.dining_free"}


def require_compiler(job: PlannedJob, slurm_gpus: int | None) -> None:
    """`slurm_gpus` are a node's, in a run on SLURM. Jobs take this environment and this interpreter along."""
    if not job.loads_weights or not find_spec("triton") or has_c_compiler():
        return
    if not (_has_own_gpu() if slurm_gpus is None else slurm_gpus):
        return
    engine = job.runtime["model"]["engine"] if job.generates else None
    if user := "TRL" if _ON_TRL & job.parts.keys() else "vLLM" if engine == "vllm" else None:
        raise UserError(f"{job.name} is made by {user} on a GPU. {NO_COMPILER}; {GET_COMPILER}")
    if engine == "auto" and find_spec("vllm"):
        _say_once(
            f"Jobs will generate with transformers, which is slower than vLLM. {NO_COMPILER}; {GET_COMPILER}."
        )


@cache
def _has_own_gpu() -> bool:
    return os.environ.get(VISIBLE) != "" and driver_version() is not None


@cache
def _say_once(message: str) -> None:
    print(message, file=sys.stderr)
