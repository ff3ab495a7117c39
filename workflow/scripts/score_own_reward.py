"""Applies a user's dining reward to an agent's test episodes."""

from fullgroup.analysis.episode_rewards import score_own_reward
from fullgroup.store.job import Job


def main(job: Job) -> None:
    score_own_reward(job)
