"""One Snakemake at a time for each study, and the tidying up after one that was killed."""

import signal
import sys
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager, suppress
from pathlib import Path

import psutil

from fullgroup.errors import UserError
from fullgroup.pipeline import queue
from fullgroup.pipeline.plan import Plan
from fullgroup.store.lock import Busy, is_locked, local_owners, locked

SNAKEMAKE_LOCKS = Path(".snakemake/locks")
SECONDS_TO_SAVE = 120


class Session:
    def __init__(self, plan: Plan) -> None:
        self._plan = plan
        self.folder = Path(plan.root, ".session")  # where a start from any directory finds it
        self._submitted, self._all_back = self.folder / "slurm", self.folder / "slurm-ended"

    @property
    def is_running(self) -> bool:
        return is_locked(self.folder)

    @property
    def used_slurm(self) -> bool:
        """Whether the last run submitted to SLURM."""
        return self._submitted.exists() or self._all_back.exists()

    def queued_jobs(self) -> dict[str, str]:
        """SLURM is asked only while jobs may still be out."""
        if not self._submitted.exists():
            return {}
        try:
            return queue.queued_jobs(self._plan.root)
        except UserError as error:
            way_on = (
                f"Try again where SLURM answers; or, if none of its jobs is left, delete {self._submitted}"
            )
            raise UserError(f"{error}\n{way_on}") from None

    def work_folders(self) -> list[Path]:
        """Those of the plan's jobs, and those that earlier configs left."""
        job = next(job for job in self._plan.jobs.values() if "folders" in job.runtime)
        return sorted(job.work_folder.parent.glob("*-" + "[0-9a-f]" * len(job.fingerprint)))

    @contextmanager
    def hold(self) -> Iterator[None]:
        with ExitStack() as stack:
            try:
                stack.enter_context(locked(self.folder, wait=False))
            except Busy as owner:
                raise UserError(
                    f"snakemake is already running on {self._plan.root}, as {owner}; "
                    "watch it with `fullgroup status`, or stop it there with `fullgroup launch --stop`"
                ) from None
            yield

    @contextmanager
    def run(self, on_slurm: bool) -> Iterator[None]:
        with self.hold():
            if on_slurm:
                self._submitted.touch()
            self.end_orphans()
            for note in () if on_slurm else (self._submitted, self._all_back):
                note.unlink(missing_ok=True)
            try:
                yield
            finally:
                self._note_if_all_are_back()

    def _note_if_all_are_back(self) -> None:
        """A job that is ending starts nothing more, and holds its lock until it has saved."""
        with suppress(UserError, FileNotFoundError):
            if set(self.queued_jobs().values()) <= {"COMPLETING"}:
                self._submitted.replace(self._all_back)

    def end_orphans(self) -> None:
        """Jobs that outlived their Snakemake save and stop, since the config may have changed."""
        if jobs := self.queued_jobs():
            _say(f"Cancelling the SLURM jobs that an earlier run left, which save first: {', '.join(jobs)}")
            queue.cancel_jobs(self._plan.root)
        self._end_local_jobs()
        for folder in filter(is_locked, self.work_folders()):
            with locked(folder):
                _say(f"The job that an earlier run left in {folder} has ended.")
        for lock in SNAKEMAKE_LOCKS.glob("*.lock"):
            with suppress(FileNotFoundError):
                if any(line.startswith(f"{self._plan.root}/") for line in lock.read_text().splitlines()):
                    lock.unlink()

    def stop(self) -> None:
        """Stops Snakemake as Ctrl-C would, and then whatever is left of its jobs."""
        if snakemake := local_owners(self.folder):
            _say("Waiting for Snakemake and its jobs to stop.")
            _send(snakemake, signal.SIGINT)
            self._end_local_jobs()  # it waits for the jobs that it runs itself
            _kill_after_a_while(snakemake)
        with self.hold():
            self.end_orphans()
            self._note_if_all_are_back()

    def _end_local_jobs(self) -> None:
        """As SLURM does: a TERM, some time to save, and a KILL."""
        jobs = [process for folder in self.work_folders() for process in local_owners(folder)]
        _send(jobs, signal.SIGTERM)
        _kill_after_a_while(jobs)


def _send(processes: list[psutil.Process], number: int) -> None:
    for process in processes:
        with suppress(psutil.NoSuchProcess):
            process.send_signal(number)


def _kill_after_a_while(processes: list[psutil.Process]) -> None:
    _, alive = psutil.wait_procs(processes, timeout=SECONDS_TO_SAVE)
    _send(alive, signal.SIGKILL)
    psutil.wait_procs(alive, timeout=SECONDS_TO_SAVE)


def _say(message: str) -> None:
    print(message, file=sys.stderr, flush=True)
