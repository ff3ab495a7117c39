"""Applies a user's dining reward to an agent's test episodes."""

from fullgroup.analysis.episode_rewards import score_own_reward
from fullgroup.pipeline.planned import PlannedJob


def main(job: PlannedJob) -> None:
    score_own_reward(job)
