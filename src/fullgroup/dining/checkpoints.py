"""Scores a run's checkpoint by its welfare on dev episodes, whatever reward it was trained on."""

from collections import defaultdict
from collections.abc import Iterable
from statistics import fmean

from fullgroup.dining.game import Outcomes
from fullgroup.dining.rewards import welfare
from fullgroup.store.records import Row
from fullgroup.training.checkpoints import DevScores


def philosopher_scores(episodes: Iterable[Row]) -> DevScores:
    """Every dev game counts the same. Among equals, fewer deadlocks win."""
    by_game = defaultdict(list)
    for row in episodes:
        by_game[row["step"], row["philosophers"], row["rounds"], row["turn_order"]].append(row)
    by_step = defaultdict(list)
    for (step, *_), rows in by_game.items():
        by_step[step].append(Outcomes.of(rows))
    return {
        step: (fmean(welfare(game).mean() for game in games), -fmean(game.deadlock.mean() for game in games))
        for step, games in by_step.items()
    }
