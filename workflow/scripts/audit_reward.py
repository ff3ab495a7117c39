"""Asks whether a dining reward pays for doing nothing."""

from fullgroup.dining.audit import audit_reward
from fullgroup.pipeline.planned import PlannedJob


def main(job: PlannedJob) -> None:
    audit_reward(job)
