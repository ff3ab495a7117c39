"""Asks whether a dining reward pays for doing nothing."""

from fullgroup.dining.audit import audit_reward
from fullgroup.dining.settings import AuditSettings
from fullgroup.dining.verdict import warn_of_faults
from fullgroup.pipeline.job import Job


def main(job: Job[AuditSettings]) -> None:
    rows = audit_reward(job.settings, job.workspace)
    warn_of_faults(rows)
    job.write("audit", rows)
