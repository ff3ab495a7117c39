"""Every table and figure that a study can have, in the report's order."""

from typing import Any, NamedTuple

from fullgroup.analysis.columns import SHARED_COLUMNS
from fullgroup.analysis.declarations import dining, selection, tasks
from fullgroup.analysis.declarations.table import Table

SECTIONS = {"selection": "Tool selection", "dining": "Dining philosophers", "tasks": "Your tasks"}
KEY_FIELD = "Subject"
"""In a figure's metadata: the key to names that no font could draw."""
TABLES: dict[str, Table[Any]] = {}
COLUMNS = dict(SHARED_COLUMNS)
"""With those that tables add."""


def _add(section: str, table: Table[Any]) -> None:
    if TABLES.setdefault(table.name, table) is not table:
        raise ValueError(f"the table {table.name} is declared twice")
    table.section = section
    for name, column in table.new_columns.items():
        if COLUMNS.setdefault(name, column) != column:
            raise ValueError(f"the column {name} of {table.name} has another meaning elsewhere")
    if unknown := [name for name in table.columns if name not in COLUMNS]:
        raise ValueError(f"the column {unknown[0]} of {table.name} needs an entry in its `new_columns`")


for _section, _module in zip(SECTIONS, (selection, dining, tasks), strict=True):
    for _table in _module.TABLES:
        _add(_section, _table)


class DeclaredFigure(NamedTuple):
    """The function that draws it is listed in `figures/build.py`, so that planning needs no Matplotlib."""

    title: str
    table: str
    """What it is drawn from."""
    intervals: bool = False
    varying: str | None = None
    """A column that must have several values for the figure to say anything."""


FIGURES = {
    "selection_accuracy": DeclaredFigure("Test accuracy", "selection_accuracy", intervals=True),
    "transfer": DeclaredFigure("Gain over no tools", "transfer", intervals=True),
    "estimator_reward": DeclaredFigure("Exact minus sampled", "estimator_reward", intervals=True),
    "regime": DeclaredFigure("FGPO minus GRPO by library size", "regime", intervals=True),
    "coverage": DeclaredFigure("Accuracy against subsets seen", "coverage", intervals=True),
    "sensitivity": DeclaredFigure("Variant minus leading arm", "sensitivity", intervals=True),
    "dead_groups": DeclaredFigure("Dead groups against group size", "dead_groups"),
    "routing": DeclaredFigure("Tool call rates", "routing_tools"),
    "tools_alone": DeclaredFigure("Accuracy of each tool alone", "tools_alone"),
    "cost": DeclaredFigure("Accuracy against prompt tokens", "cost"),
    "library_size": DeclaredFigure("Headroom against library size", "library_size"),
    "reward_by_agent": DeclaredFigure("Mean reward by agent", "dining_rewards", intervals=True),
    "reward_by_size": DeclaredFigure(
        "Reward against the number of philosophers", "dining_rewards", intervals=True, varying="philosophers"
    ),
    "reward_by_rounds": DeclaredFigure(
        "Reward against rounds", "dining_rewards", intervals=True, varying="rounds"
    ),
    "reward_distributions": DeclaredFigure(
        "Rewards of single episodes: range, quartiles and median", "dining_rewards"
    ),
    "reward_by_meals": DeclaredFigure("Reward against meals", "dining_results"),
    "deadlock_rates": DeclaredFigure("Deadlock rates", "dining_results", intervals=True),
    "cross_play": DeclaredFigure("Welfare with one guest at the table", "cross_play"),
    "dining_episode": DeclaredFigure("Who holds what, and who eats", "dining_episode"),
    "task_results": DeclaredFigure("Test reward", "task_results", intervals=True),
    "task_menu_size": DeclaredFigure(
        "The lead against the size of the menu", "task_comparisons", intervals=True, varying="menu_size"
    ),
    "task_costs": DeclaredFigure("Quality against cost", "task_costs", intervals=True),
    **{
        f"{prefix}_{name}": DeclaredFigure(title, f"{prefix}_{name}")
        for prefix in ("selection", "dining", "task")
        for name, title in (("checkpoints", "Dev score of every checkpoint"), ("training", "Training curves"))
    },
}
