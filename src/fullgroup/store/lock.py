"""A lock on a folder that works across nodes: an atomically created file with a heartbeat.

filelock's lease takes over from a dead owner only by `RENAME_EXCHANGE`, which NFS lacks.
"""

import json
import logging
import os
import random
import signal
import socket
import threading
import time
import uuid
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import Any

import psutil

log = logging.getLogger(__name__)

STALE_SECONDS = 90.0


class Busy(Exception):
    """A live process holds the folder. The message says which."""


def _this_host() -> str:
    """Containers on one node share its name but not its process ids."""
    namespace = Path("/proc/self/ns/pid")
    return f"{socket.gethostname()} {namespace.readlink() if namespace.exists() else ''}".strip()


def _owner(claim: Path) -> dict[str, Any]:
    """Empty if the claim is gone, or half written."""
    try:
        return json.loads(claim.read_text())
    except (OSError, ValueError):
        return {}


def _process(owner: dict[str, Any]) -> psutil.Process | None:
    """The owner, if it is alive on this machine."""
    if owner.get("host") == _this_host():
        with suppress(psutil.NoSuchProcess):
            process = psutil.Process(owner["pid"])
            reused = abs(_age_at_start(process) - owner["started"]) > 1
            if not reused and process.status() != psutil.STATUS_ZOMBIE:
                return process
    return None


def _age_at_start(process: psutil.Process) -> float:
    """Seconds from boot to the process's start, which a change of the clock leaves alone."""
    return process.create_time() - psutil.boot_time()


def _owner_is_dead(claim: Path, silent_for: float, stale: float) -> bool:
    owner = _owner(claim)
    return _process(owner) is None if owner.get("host") == _this_host() else silent_for > stale


def _describe(owner: dict[str, Any]) -> str:
    return f"process {owner['pid']} on {owner['host'].split()[0]}" if owner else "an unknown process"


def local_owners(folder: Path) -> list[psutil.Process]:
    """The process that holds the folder, if it is on this machine."""
    return [process for claim in folder.glob("lock.*") if (process := _process(_owner(claim)))]


def is_locked(folder: Path) -> bool:
    """Whether a live job holds the folder, judged at one glance, for reports and clean-ups."""
    for claim in folder.glob("lock.*"):
        with suppress(FileNotFoundError):
            if not _owner_is_dead(claim, time.time() - claim.stat().st_mtime, STALE_SECONDS):
                return True
    return False


@contextmanager
def locked(folder: Path, stale: float = STALE_SECONDS, wait: bool = True) -> Iterator[None]:
    """Takes over from a dead owner. Waits for a live one, or without `wait` raises `Busy`."""
    claim = _acquire(folder, stale, wait)
    released = threading.Event()

    def beat() -> None:
        while not released.wait(stale / 9):
            try:
                os.utime(claim)
            except FileNotFoundError:
                log.error("the lock on %s was removed, or taken over during a long pause; stopping", folder)
                os.kill(os.getpid(), signal.SIGKILL)
            except OSError as error:  # a file server's hiccup must not end the heartbeat
                log.warning("cannot renew the lock on %s: %s", folder, error)

    heart = threading.Thread(target=beat, daemon=True)
    heart.start()
    try:
        yield
    finally:
        released.set()
        heart.join()
        claim.unlink(missing_ok=True)


def _acquire(folder: Path, stale: float, wait: bool) -> Path:
    """Each contender makes a claim under its own name, and owns the folder if it then sees no other."""
    me = {"host": _this_host(), "pid": os.getpid(), "started": _age_at_start(psutil.Process())}
    # Silence is timed on our own clock, since nodes' clocks differ.
    heard: dict[tuple[Path, int], float] = {}
    announced = False
    while True:
        with suppress(FileNotFoundError):  # an owner may finish, and remove the folder, at any moment
            folder.mkdir(parents=True, exist_ok=True)
            for other in folder.glob("lock.*"):
                since = heard.setdefault((other, other.stat().st_mtime_ns), time.monotonic())
                if _owner_is_dead(other, time.monotonic() - since, stale):
                    log.info("taking over %s from a process that has died", folder)
                    other.unlink()
                elif not wait and (local_owners(folder) or sum(claim == other for claim, _ in heard) > 1):
                    raise Busy(_describe(_owner(other)))
                elif not announced:
                    log.warning("waiting for %s, which holds %s", _describe(_owner(other)), folder)
                    announced = True
            if not any(folder.glob("lock.*")):
                claim = folder / f"lock.{uuid.uuid4().hex}"
                try:
                    claim.write_text(json.dumps(me))
                except OSError:
                    claim.unlink(missing_ok=True)
                    raise
                if list(folder.glob("lock.*")) == [claim]:
                    return claim
                claim.unlink()
        time.sleep(random.uniform(0.05, min(1.0, stale / 4)))
