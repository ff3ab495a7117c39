"""Trains a philosopher in `menu` mode: one scoring of the policy table an update, and no generation."""

from functools import cache, partial

import torch
from torch import Tensor

from fullgroup.config.dining import Philosopher
from fullgroup.dining.curriculum import training_games
from fullgroup.dining.objectives import Metrics, mean_entropy
from fullgroup.dining.prompts import table_menus
from fullgroup.dining.rewards import load_reward
from fullgroup.dining.settings import Learning
from fullgroup.dining.verdict import warn_if_audit_failed
from fullgroup.store.job import Job
from fullgroup.training.run import TrainingRun
from fullgroup.training.table import TableStep, train_table


def train_philosopher(job: Job) -> None:
    warn_if_audit_failed(job)
    learning = job.settings_as(Learning)
    arm, protocol, objective = learning.arm, learning.protocol, job.part("objective")
    run, reward = TrainingRun(job, arm), load_reward(learning.reward)
    games = training_games(arm, protocol.show_meals)
    menus = cache(lambda game: table_menus(run.renderer, game, protocol.reply))

    def loss(step: int, scores: list[Tensor]) -> tuple[Tensor, Metrics]:
        game, log_policy = games[step], (torch.stack(scores).double() / arm.temperature).log_softmax(dim=1)
        value, metrics = objective(log_policy, game, reward, arm, ("train", run.seed, step))
        entropy = mean_entropy(log_policy)
        return value - entropy_weight(arm, step) * entropy, metrics | {"entropy": entropy.item()}

    def problem(step: int) -> TableStep:
        prompts, candidates = menus(games[step])
        return TableStep(prompts, candidates, partial(loss, step))

    train_table(run, len(games), problem)


def entropy_weight(arm: Philosopher, step: int) -> float:
    return arm.entropy_bonus * max(1 - step / (arm.entropy_share * arm.total_steps), 0)
