"""A study's jobs in SLURM's queue, known by a tag in their name."""

import os
import re
import shlex
import shutil
import subprocess
import threading
import time
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

from fullgroup.errors import UserError, suggest
from fullgroup.pipeline.site import Site
from fullgroup.store.atomic import write_text
from fullgroup.store.fingerprint import digest

POLL_SECONDS = 10
_ENDED = {
    "COMPLETED",
    "FAILED",
    "CANCELLED",
    "TIMEOUT",
    "OUT_OF_MEMORY",
    "NODE_FAIL",
    "BOOT_FAIL",
    "DEADLINE",
}
# Only the executor's status query has this format. Of two lines for one job it takes the later.
_SQUEUE = """#!/bin/sh
case "$1" in --format=%i\\|%T) ;; *) exec {squeue} "$@" ;; esac
listed=$({squeue} "$@") || exit
cat {gone}
echo "$listed" | sed s/PREEMPTED/CANCELLED/
"""


def job_tag(root: str) -> str:
    return f"fg{digest(str(Path(root).resolve()))[:10]}"


def queued_jobs(root: str) -> dict[str, str]:
    """The state of each job that is queued, running or still ending, by its id."""
    if not shutil.which("squeue"):
        return {}
    listing = _slurm("squeue", "--me", "--noheader", "--format=%i %T %j")
    rows = (line.split(maxsplit=2) for line in listing.splitlines())
    return {row[0]: row[1] for row in rows if len(row) == 3 and job_tag(root) in row[2]}


def cancel_jobs(root: str, patience: float = 600) -> None:
    """Returns when none is left. A running job gets a TERM, on which it saves."""
    deadline, cancelled = time.monotonic() + patience, set[str]()
    while jobs := queued_jobs(root):
        if fresh := sorted(set(jobs) - cancelled):
            _slurm("scancel", "--quiet", *fresh)
            cancelled.update(fresh)
        if time.monotonic() > deadline:
            raise UserError(
                f"the SLURM jobs {', '.join(jobs)} were cancelled and have not ended; try again later"
            )
        time.sleep(2)


@contextmanager
def remembering(folder: Path) -> Iterator[None]:
    """Puts an `squeue` on the PATH that tells the executor of two ends for which it would wait for ever.

    It asks as seldom as every three minutes, and SLURM forgets a job `MinJobAge` seconds after its end. And
    it takes a job that stays PREEMPTED for one that will be requeued.
    """
    gone, stand_in, squeue = folder / "gone", folder / "bin/squeue", shutil.which("squeue") or "squeue"
    write_text(gone, "")
    write_text(stand_in, _SQUEUE.format(squeue=shlex.quote(squeue), gone=shlex.quote(str(gone.absolute()))))
    stand_in.chmod(0o755)
    os.environ["PATH"] = f"{stand_in.parent.absolute()}{os.pathsep}{os.environ['PATH']}"
    seen: dict[str, str] = {}
    done = threading.Event()

    def poll() -> None:
        while not done.wait(POLL_SECONDS):
            with suppress(UserError, OSError):  # the controller can be away for a while
                listing = _slurm(squeue, "--me", "--states=all", "--noheader", "--format=%i %T")
                now = dict(line.split() for line in listing.splitlines())
                # On UNKNOWN the executor goes by the job's outputs.
                ends = {job: s if s in _ENDED else "UNKNOWN" for job, s in seen.items() if job not in now}
                seen.update(now)
                lines = [
                    f"{job}|{s}\n"
                    for job, s in (ends | {j: s for j, s in now.items() if s in _ENDED}).items()
                ]
                write_text(gone, "".join(lines))

    threading.Thread(target=poll, daemon=True).start()
    try:
        yield
    finally:
        done.set()


def check_site(site: Site) -> None:
    """A wrong name would otherwise show only when the first GPU job is submitted, which can be hours away."""
    if site.clusters or not shutil.which("sinfo"):
        return
    offers: dict[str, str] = {}
    for line in _slurm("sinfo", "--all", "--noheader", "--format=%R %G").splitlines():
        partition, _, devices = line.partition(" ")
        offers[partition] = f"{offers.get(partition, '')} {devices}"
    for key in ("slurm_partition", "gpu_partition"):
        for name in filter(None, (getattr(site, key) or "").split(",")):
            if name not in offers:
                raise UserError(
                    f"the profile's {key} is {name!r}, which this cluster lacks; {suggest(name, offers)}"
                )
    wanted = (site.gpu_partition or site.slurm_partition or ",".join(offers)).split(",")
    types = set(re.findall(r"gpu:([^:,(\s]+):", " ".join(offers[name] for name in wanted)))
    if site.gpus_per_node and site.gpu_type and site.gpu_type.lower() not in map(str.lower, types):
        raise UserError(
            f"the profile's gpu_type is {site.gpu_type!r}, which {', '.join(wanted)} lacks; "
            f"{suggest(site.gpu_type, types)}"
        )


def _slurm(*command: str) -> str:
    done = subprocess.run(command, capture_output=True, text=True, check=False)
    if done.returncode:
        raise UserError(f"{command[0]} failed, so this study's jobs cannot be checked: {done.stderr.strip()}")
    return done.stdout
