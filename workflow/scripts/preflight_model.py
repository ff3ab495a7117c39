"""Runs a small copy of a model's job."""

from fullgroup.pipeline.planned import PlannedJob
from fullgroup.pipeline.preflight import run_trial


def main(job: PlannedJob) -> None:
    run_trial(job)
