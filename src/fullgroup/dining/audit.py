"""Asks of a reward, with no model: can serving nothing win, and can one more meal lose?"""

from collections.abc import Mapping
from dataclasses import replace

import numpy as np

from fullgroup.config.dining import REFERENCE_AGENTS
from fullgroup.dining.agents import cached_policy
from fullgroup.dining.game import Outcomes, most_meals
from fullgroup.dining.policy_table import episode_keys, play_table
from fullgroup.dining.records import planned_games
from fullgroup.dining.rewards import EpisodeReward, load_reward
from fullgroup.dining.settings import AuditSettings
from fullgroup.store.records import Row
from fullgroup.store.workspace import Workspace

# Smaller differences are rounding.
TOLERANCE = 1e-9


def audit_reward(settings: AuditSettings, workspace: Workspace) -> list[Row]:
    """The rows of the `audit` record: one for each game and reference agent."""
    reward, rows = load_reward(settings.reward), []
    for game, episodes in planned_games(settings.games, settings.show_meals):
        keys = episode_keys(game, range(episodes), "audit")
        outcomes = {
            agent: play_table(game, cached_policy(agent, game, workspace), keys).outcomes
            for agent in REFERENCE_AGENTS
        }
        rows += [{"reward": settings.reward.name, **game.labels, **row} for row in examine(reward, outcomes)]
    passed = not any(row["outranks"] or row["meal_drop"] for row in rows)
    return [row | {"passed": passed} for row in rows]


def examine(reward: EpisodeReward, outcomes: Mapping[str, Outcomes]) -> list[Row]:
    """A row for each agent, from its episodes of one game."""
    scores = {agent: float(reward(own).mean()) for agent, own in outcomes.items()}
    serving = [agent for agent, own in outcomes.items() if own.meals.any()]
    rows = []
    for agent, own in outcomes.items():
        beaten = [other for other in serving if scores[agent] > scores[other] + TOLERANCE]
        drop, example = largest_meal_drop(reward, own)
        rows.append(
            {
                "agent": agent,
                "episodes": len(own.deadlock),
                "score": scores[agent],
                "meals": float(own.meals.sum(axis=1).mean()),
                "deadlock_rate": float(own.deadlock.mean()),
                "outranks": [] if agent in serving else beaten,
                "meal_drop": drop,
                "meal_drop_example": example,
            }
        )
    return rows


def largest_meal_drop(reward: EpisodeReward, outcomes: Outcomes) -> tuple[float, str | None]:
    """Gives each seat that could have eaten more one more meal, and finds the largest fall in score."""
    before, largest, example = reward(outcomes), 0.0, None
    for seat in range(outcomes.meals.shape[1]):
        meals = outcomes.meals.copy()
        hungry = meals[:, seat] < most_meals(outcomes.rounds)
        meals[:, seat] += hungry
        # Calls change only where the episode had too few for its meals, at two grabs each.
        calls = np.maximum(outcomes.calls, outcomes.waits + 2 * meals.sum(axis=1))
        after = reward(replace(outcomes, meals=meals, calls=calls))
        drops = (before - after) * hungry
        worst = drops.argmax()
        if drops[worst] > largest + TOLERANCE:
            largest = float(drops[worst])
            example = (
                f"meals {outcomes.meals[worst].tolist()} score {before[worst]:.3g}, "
                f"and {meals[worst].tolist()} score {after[worst]:.3g}"
            )
    return largest, example
