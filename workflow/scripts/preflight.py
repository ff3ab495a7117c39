"""Runs a small copy of a model's job."""

from fullgroup.cluster.preflight import run_trial
from fullgroup.store.job import Job


def main(job: Job) -> None:
    run_trial(job)
