"""Trains a philosopher in `menu` mode: one scoring of the policy table an update, and no generation."""

from collections import defaultdict
from functools import cache, partial
from statistics import fmean

import numpy as np
import torch
from torch import Tensor

from fullgroup.config.dining import Philosopher
from fullgroup.dining.curriculum import training_mixes
from fullgroup.dining.game import NO_CALL, Game
from fullgroup.dining.model_table import log_table
from fullgroup.dining.natural import best_bare_table
from fullgroup.dining.objectives import LOSSES, Metrics, Update, mean_entropy
from fullgroup.dining.players import SeatedPlayer
from fullgroup.dining.policy_table import Company
from fullgroup.dining.prompts import table_menus
from fullgroup.dining.rewards import load_reward
from fullgroup.dining.settings import PhilosopherSettings
from fullgroup.dining.teaching import Lesson, syllabus, views_of, with_few_roles
from fullgroup.training.run import Trained, TrainingRun
from fullgroup.training.table import TableStep, train_table


def train_on_table(
    run: TrainingRun, settings: PhilosopherSettings, partners: list[SeatedPlayer]
) -> Trained | None:
    return train_table(run, settings.arm.total_steps, _Course(run, settings, partners).problem)


class _Course:
    def __init__(self, run: TrainingRun, settings: PhilosopherSettings, partners: list[SeatedPlayer]) -> None:
        self.run, self.arm, self._reward = run, settings.arm, load_reward(settings.reward)
        self._mixes = training_mixes(self.arm, settings.protocol.show_meals)
        games = {game for mix in self._mixes for game in mix}
        # Partners' models are let go before the learner's is loaded.
        tables = [partner.policy_tables(games, run.workspace) for partner in partners]
        self._company = {
            game: Company(np.stack([own[game] for own in tables]), self.arm.partner_share)
            for game in games
            if tables
        }
        self._menus = cache(lambda game: table_menus(run.renderer, game, settings.protocol))
        self._lessons = self._syllabus()

    def problem(self, step: int) -> TableStep:
        if step < len(self._lessons):
            return self._teaching_step(self._lessons[step])
        return self._playing_step(step)

    def _syllabus(self) -> list[list[Lesson]]:
        alike: dict[tuple[int, ...], dict[Game, Company | None]] = defaultdict(dict)
        for game in (game for mix in self._mixes[: self.arm.teaching_steps] for game in mix):
            alike[game.philosophers, *self._menus(game)[0][0]][game] = self._company.get(game)
        views = []
        for (seats, *_), games in alike.items():
            periods = self.arm.periods_at(seats)
            table = best_bare_table(games, self._reward, self.arm.restarts, self.run.seed, periods=periods)
            views += views_of(with_few_roles(table, games, self._reward), games)
        return syllabus(views, self.arm.teaching_steps, self.arm.teaching_views)

    def _teaching_step(self, lessons: list[Lesson]) -> TableStep:
        weights = torch.tensor([lesson.weight for lesson in lessons])

        def loss(scores: list[Tensor]) -> tuple[Tensor, Metrics]:
            right = torch.stack([row.double().logsumexp(0) for row in scores])
            return -(weights.double() @ right) / weights.sum(), {}

        prompts = [self._menus(game)[0][row] for game, row, *_ in lessons]
        replies = [[self._menus(game)[1][row][call] for call in calls] for game, row, calls, _ in lessons]
        return TableStep(prompts, replies, loss)

    def _playing_step(self, step: int) -> TableStep:
        """Games that have the same prompts share their rows."""
        scored: dict[tuple[int, ...], tuple[int, list[list[int]]]] = {}
        places = {
            game: [
                scored.setdefault(
                    tuple(prompt), (len(scored), menu if self.arm.renormalise else menu[:NO_CALL])
                )[0]
                for prompt, menu in zip(*self._menus(game), strict=True)
            ]
            for game in self._mixes[step]
        }
        return TableStep(
            list(scored), [menu for _, menu in scored.values()], partial(self._loss, step, places)
        )

    def _loss(self, step: int, places: dict[Game, list[int]], scores: list[Tensor]) -> tuple[Tensor, Metrics]:
        table, losses, seen = torch.stack(scores).double(), [], defaultdict(list)
        log_policy, bonus = log_table(table, self.arm.temperature), entropy_weight(self.arm, step)
        for game, rows in places.items():
            update = Update(
                game, self._reward, self.arm, ("train", self.run.seed, step), bonus, self._company.get(game)
            )
            loss, metrics = LOSSES[self.arm.objective](log_policy[rows], update)
            losses.append(loss)
            for name, value in metrics.items():
                seen[name].append(value)
        whole = {
            "entropy": mean_entropy(log_policy).item(),
            "menu_mass": table.exp().sum(dim=1).mean().item(),
        }
        return torch.stack(losses).mean(), {name: fmean(values) for name, values in seen.items()} | whole


def entropy_weight(arm: Philosopher, step: int) -> float:
    return arm.entropy_bonus * max(1 - step / (arm.entropy_share * arm.total_steps), 0)
