"""Records a user's dining reward of an agent's test episodes, so that a pack needs no code of the user's."""

from fullgroup.analysis.episode_rewards import episode_rewards
from fullgroup.dining.settings import RewardSettings
from fullgroup.pipeline.job import Job


def main(job: Job[RewardSettings]) -> None:
    job.write("episode_rewards", episode_rewards(job.inputs["episodes"], [job.settings.reward]))
