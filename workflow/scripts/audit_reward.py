"""Asks whether a dining reward pays for doing nothing."""

from fullgroup.dining.audit import audit_reward
from fullgroup.store.job import Job


def main(job: Job) -> None:
    audit_reward(job)
