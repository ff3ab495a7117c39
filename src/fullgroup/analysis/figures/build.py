"""Draws a figure by its name, and saves it."""

import logging
from collections.abc import Callable, Mapping
from pathlib import Path

import matplotlib
from matplotlib.figure import Figure

from fullgroup.analysis.catalog import FIGURES, KEY_FIELD
from fullgroup.analysis.figures import dining, episode, selection, tasks, training
from fullgroup.analysis.figures.drawing import STYLE
from fullgroup.analysis.figures.names import readable
from fullgroup.store.atomic import atomic
from fullgroup.store.records import Row

log = logging.getLogger(__name__)

DRAWINGS: dict[str, Callable[[list[Row]], Figure]] = {
    "selection_accuracy": selection.accuracy,
    "transfer": selection.transfer,
    **dict.fromkeys(["estimator_reward", "regime", "sensitivity"], selection.differences),
    "coverage": selection.coverage,
    "dead_groups": selection.dead_groups,
    "routing": selection.routing,
    "tools_alone": selection.tools_alone,
    "cost": selection.cost,
    "library_size": selection.library_size,
    "reward_by_agent": dining.reward_by_agent,
    "reward_by_size": lambda rows: dining.reward_against(rows, "philosophers"),
    "reward_by_rounds": lambda rows: dining.reward_against(rows, "rounds"),
    "reward_distributions": dining.distributions,
    "reward_by_meals": dining.reward_by_meals,
    "deadlock_rates": dining.deadlock_rates,
    "cross_play": dining.cross_play,
    "dining_episode": episode.episodes,
    "task_results": tasks.rewards,
    "task_menu_size": tasks.menu_size,
    "task_costs": tasks.costs,
    **dict.fromkeys(
        ["selection_checkpoints", "dining_checkpoints", "task_checkpoints"], training.checkpoints
    ),
    **dict.fromkeys(["selection_training", "dining_training"], training.curves),
    "task_training": training.task_curves,
}
# Without a date or a version, the same table gives the same bytes.
_METADATA = {"png": {"Software": None}, "pdf": {"Creator": None, "Producer": None, "CreationDate": None}}
_MOST_PIXELS = 12_000


def save_figure(name: str, rows: list[Row], confidence: float, paths: Mapping[str, Path]) -> None:
    """`paths` are by format."""
    declared = FIGURES[name]
    with matplotlib.rc_context():
        matplotlib.rcdefaults()
        matplotlib.rcParams.update(STYLE)
        rows, matplotlib.rcParams["font.family"], keys = readable(rows)
        figure = DRAWINGS[name](rows)
        note = f", with {confidence * 100:g}% intervals" if declared.intervals else ""
        key = "; ".join(f"{number} {text}" for text, number in keys.items())
        if key:
            note += "\nNo font here has the names in [ ]; the report has their key"
            log.warning("no installed font has these names, so the figure shows their numbers: %s", key)
        metadata = {suffix: own | {KEY_FIELD: key or None} for suffix, own in _METADATA.items()}
        figure.suptitle(declared.title + note, x=0.005, ha="left", fontweight="bold")
        dpi = min(130, _MOST_PIXELS // max(figure.get_size_inches()))
        for suffix, path in paths.items():
            with atomic(path) as temporary:
                figure.savefig(temporary, format=suffix, dpi=dpi, metadata=metadata[suffix])
            figure.set_layout_engine("none")  # laid out once, for both files
