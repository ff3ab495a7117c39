"""One process for each GPU of a node, which accelerate joins into a group.

torchrun would put them out of reach of SLURM's warning, and leave them writing after a `kill -9`.
"""

import json
import os
import signal
import socket
import subprocess
import sys
import threading
import time
from contextlib import ExitStack
from dataclasses import asdict
from pathlib import Path
from types import FrameType

from fullgroup.errors import UserError
from fullgroup.pipeline import attempts
from fullgroup.pipeline.planned import PlannedJob
from fullgroup.store.atomic import write_text
from fullgroup.store.interrupts import Stopped

# How long the others get to end by themselves once one has failed. They may wait for it for ever.
GRACE_SECONDS = 20


def own_job() -> PlannedJob | None:
    """In a worker, the job of the process that started it."""
    path = os.environ.get("FULLGROUP_WORKER")
    return PlannedJob(**json.loads(Path(path).read_text())) if path else None


def end_with_parent() -> None:
    """The parent holds the lock, and its end of standard input closes however it dies."""

    def watch() -> None:
        os.read(0, 1)
        os._exit(1)

    threading.Thread(target=watch, daemon=True).start()


def run_workers(job: PlannedJob, plan: str) -> None:
    count = job.processes
    command = [sys.executable, "-m", "fullgroup.pipeline.run", plan, job.name]
    write_text(described := job.work_folder / "job.json", json.dumps(asdict(job)))
    shared = os.environ | _group_environment(count) | {"FULLGROUP_WORKER": str(described)}
    started: list[subprocess.Popen[bytes]] = []

    def forward(number: int, _: FrameType | None) -> None:
        for worker in started:
            worker.send_signal(signal.SIGTERM if number == signal.SIGINT else number)

    with ExitStack() as stack:
        for rank in map(str, range(count)):
            environment = shared | {"RANK": rank, "LOCAL_RANK": rank}
            started.append(
                stack.enter_context(subprocess.Popen(command, env=environment, stdin=subprocess.PIPE))
            )
        for number in (signal.SIGURG, signal.SIGTERM, signal.SIGINT):
            signal.signal(number, forward)
        codes = _wait(started)
    if codes != [0] * count:
        if any(code not in (None, 0, 1) for code in codes):  # one was stopped, and the rest missed it
            attempts.forget_failure(job)
        raise UserError(cause) if (cause := attempts.failure(job)) else Stopped


def _wait(started: list["subprocess.Popen[bytes]"]) -> list[int | None]:
    deadline = float("inf")
    while None in (codes := [worker.poll() for worker in started]) and time.monotonic() < deadline:
        if any(codes):
            deadline = min(deadline, time.monotonic() + GRACE_SECONDS)
        time.sleep(0.1)
    return codes


def _group_environment(count: int) -> dict[str, str]:
    with socket.create_server(("127.0.0.1", 0)) as probe:
        port = probe.getsockname()[1]
    threads = int(os.environ.get("OMP_NUM_THREADS", count))
    return {
        "MASTER_ADDR": "127.0.0.1",
        "MASTER_PORT": str(port),
        "WORLD_SIZE": str(count),
        "LOCAL_WORLD_SIZE": str(count),
        "OMP_NUM_THREADS": str(max(1, threads // count)),
    }
