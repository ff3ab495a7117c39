"""Runs one planned job: `python -m fullgroup.pipeline.run PLANS [OUTPUT]`.

Without an output to name the job, standard input has its settings and then its files, as the rule has them.
"""

import gc
import json
import logging
import os
import signal
import sys
import tempfile
from collections.abc import Callable
from contextlib import suppress
from dataclasses import replace
from pathlib import Path

from fullgroup.errors import UserError
from fullgroup.models.hub.devices import claim_gpus
from fullgroup.pipeline import attempts, previous, workers
from fullgroup.pipeline.claims import require_claim
from fullgroup.pipeline.frozen import thaw
from fullgroup.pipeline.job import load_script
from fullgroup.pipeline.planned import PlannedJob
from fullgroup.pipeline.provenance import Provenance
from fullgroup.store.atomic import is_disk_full, write_text
from fullgroup.store.fingerprint import digest
from fullgroup.store.interrupts import SaveClock, Stopped
from fullgroup.store.lock import locked
from fullgroup.store.versions.bytecode import check_by_content
from fullgroup.store.versions.lock import Code

log = logging.getLogger("fullgroup")

# Many nodes that compile into one home folder corrupt each other's files.
COMPILE_CACHES = (
    "TRITON_CACHE_DIR",
    "TORCHINDUCTOR_CACHE_DIR",
    "TORCH_EXTENSIONS_DIR",
    "CUDA_CACHE_PATH",
    "VLLM_CACHE_ROOT",
    "FLASHINFER_WORKSPACE_BASE",
    "HF_MODULES_CACHE",
)


def set_environment(job: PlannedJob) -> None:
    """Libraries read these as they are imported."""
    if job.work.kind != "download":
        os.environ.update(HF_HUB_OFFLINE="1", HF_DATASETS_OFFLINE="1")
    os.environ.setdefault("VLLM_NO_USAGE_STATS", "1")
    os.environ.setdefault("THP_MEM_ALLOC_ENABLE", "1")  # torch's large tensors take fewer page faults
    scratch = Path(tempfile.gettempdir(), f"fullgroup-{os.getuid()}")
    scratch.mkdir(mode=0o700, exist_ok=True)
    if scratch.stat().st_uid != os.getuid():  # code is loaded from here
        scratch = Path(tempfile.mkdtemp(prefix="fullgroup-"))
    for name in COMPILE_CACHES:
        os.environ.setdefault(name, str(scratch / name.lower()))


def given_gpus() -> int:
    """How many GPUs a scheduler, or the user, named for this process."""
    names = ("CUDA_VISIBLE_DEVICES", "SLURM_STEP_GPUS", "SLURM_JOB_GPUS")
    listed = next((os.environ[name] for name in names if name in os.environ), "")
    return sum(device not in ("", "-1", "NoDevFiles") for device in listed.split(","))


def load_main(job: PlannedJob) -> Callable[[PlannedJob], object]:
    """Importing torch and transformers makes many lasting objects, which the collector need not visit."""
    gc.disable()
    try:
        entry: Callable[[PlannedJob], object] = load_script(job.script)
    finally:
        gc.freeze()
        gc.enable()
    return entry


def run_job(job: PlannedJob, plan: str, is_supervised: bool) -> None:
    if Code.of(job.parts, job.functions, Path(job.script).parent).digest != job.code:
        raise UserError(f"the code of {job.rule} changed after the run was planned; start snakemake again")
    set_environment(job)
    with locked(job.work_folder):
        # Snakemake removes outputs before a job starts, so any that are there are the lock's last owner's.
        if Provenance(job.root).is_finished(job) or previous.take_back(job):
            log.info("nothing that this job reads has changed, so its outputs stay as they were")
            note_benchmark(job, is_whole=False)
        else:
            attempts.note_try(job)
            if cause := attempts.failure(job):
                raise UserError(cause)
            note_benchmark(job, is_whole=attempts.progress(job) is None)
            if job.loads_weights:
                used = job.processes if job.work.kind == "training" else None
                claim_gpus(used if used and given_gpus() else given_gpus(), at_most=used)
            if job.processes > 1:
                workers.run_workers(job, plan)
            else:
                load_main(job)(job)
            Provenance(job.root).certify(job)
            require_claim(job)
        if is_supervised:  # the job can still be killed, and Snakemake would then remove its outputs
            previous.keep(job)
    attempts.discard_work(job)


def note_benchmark(job: PlannedJob, is_whole: bool) -> None:
    if benchmark := job.runtime.get("benchmark"):
        attempts.partial_note(benchmark).unlink(missing_ok=True)
        if not is_whole:
            write_text(attempts.partial_note(benchmark), "")


def explain(error: Exception) -> str | None:
    """The cause and the fix, for a failure that is not a bug."""
    if isinstance(error, UserError):
        return str(error)
    if is_disk_full(error):
        return f"the disk is full ({error}); saved work is intact: free space and run again"
    if isinstance(error, MemoryError) or "out of memory" in str(error).lower():
        return (
            f"out of memory ({str(error).partition('. ')[0]}); lower compute.token_budget or "
            "compute.micro_batch, or set compute.gradient_checkpointing: saved work is kept"
        )
    return None


def find_job(plans: str, output: str) -> tuple[PlannedJob, str]:
    """A workflow that loads several studies as modules has a plan for each."""
    for path in plans.split(os.pathsep):
        if job := thaw(path).makers.get(output):
            return job, path
    raise UserError(f"this study's config makes no {output}")


def as_declared(plans: str) -> tuple[PlannedJob, str]:
    """A rule that inherits from one of ours may have other settings and files than were planned."""
    settings, files = (json.loads(sys.stdin.readline()) for _ in range(2))
    planned, plan = find_job(plans, files["job"])
    outputs = files["outputs"] if planned.rule != "restore_record" else planned.outputs
    job = replace(planned, settings=settings, inputs=files["inputs"], outputs=outputs)
    if job != planned:
        job.key = job.key if settings == planned.settings else digest([job.key, settings])
        job.fingerprint, job.earlier = digest([job.key, job.inputs, planned.fingerprint]), {}
        job.runtime = job.runtime | {"benchmark": None}
    return job, plan


def main(plans: str, output: str | None = None) -> int:
    check_by_content(["fullgroup"])
    logging.basicConfig(format="%(asctime)s %(levelname)s %(message)s", datefmt="%H:%M:%S")
    log.setLevel(logging.INFO)
    job = None
    try:
        SaveClock.listen()
        if job := workers.own_job():
            workers.end_with_parent()
            load_main(job)(job)
        else:
            job, plan = find_job(plans, output) if output else as_declared(plans)
            run_job(job, plan, is_supervised=not output)
    except Exception as error:
        cause = explain(error)
        # A library may wrap `Stopped` in an error of its own, and a worker's peers may be gone before it.
        if isinstance(error, Stopped) or (SaveClock.told_to_stop() and not cause):
            log.error("stopped by a signal; the next run goes on from the last save")
            return 128 + signal.SIGTERM
        if cause is None:
            log.exception("unexpected error")
        else:
            log.error("%s", cause)
        if job is not None:
            with suppress(OSError, UserError):  # the disk may be full
                attempts.note_failure(job, cause or f"{type(error).__name__}: {error}")
        return 1
    return 0


if __name__ == "__main__":
    sys.exit(main(*sys.argv[1:]))
