"""Every figure, in the report's order."""

from dataclasses import dataclass


@dataclass(frozen=True)
class Figure:
    title: str
    table: str
    """What it is drawn from."""
    drawing: str
    """`module.function`, below `analysis.figures`."""
    intervals: bool = False
    varying: str | None = None
    """A column that must have several values for the figure to say anything."""


FIGURES = {
    "selection_accuracy": Figure("Test accuracy", "selection_accuracy", "selection.accuracy", intervals=True),
    "transfer": Figure("Gain over no tools", "transfer", "selection.transfer", intervals=True),
    "estimator_reward": Figure(
        "Exact minus sampled", "estimator_reward", "selection.differences", intervals=True
    ),
    "regime": Figure("FGPO minus GRPO by library size", "regime", "selection.differences", intervals=True),
    "coverage": Figure("Accuracy against subsets seen", "coverage", "selection.coverage", intervals=True),
    "sensitivity": Figure(
        "Variant minus leading arm", "sensitivity", "selection.differences", intervals=True
    ),
    "dead_groups": Figure("Dead groups against group size", "dead_groups", "selection.dead_groups"),
    "routing": Figure("Tool call rates", "routing_tools", "selection.routing"),
    "tools_alone": Figure("Accuracy of each tool alone", "tools_alone", "selection.tools_alone"),
    "cost": Figure("Accuracy against prompt tokens", "cost", "selection.cost"),
    "library_size": Figure("Headroom against library size", "library_size", "selection.library_size"),
    "reward_by_agent": Figure(
        "Mean reward by agent", "dining_rewards", "dining.reward_by_agent", intervals=True
    ),
    "reward_by_size": Figure(
        "Reward against the number of philosophers",
        "dining_rewards",
        "dining.reward_by_size",
        intervals=True,
        varying="philosophers",
    ),
    "reward_by_rounds": Figure(
        "Reward against rounds", "dining_rewards", "dining.reward_by_rounds", intervals=True, varying="rounds"
    ),
    "reward_distributions": Figure(
        "Rewards of single episodes: range, quartiles and median", "dining_rewards", "dining.distributions"
    ),
    "reward_by_meals": Figure("Reward against meals", "dining_results", "dining.reward_by_meals"),
    "deadlock_rates": Figure("Deadlock rates", "dining_results", "dining.deadlock_rates", intervals=True),
    "cross_play": Figure("Welfare with one guest at the table", "cross_play", "dining.cross_play"),
    "dining_episode": Figure("Who holds what, and who eats", "dining_episode", "episode.episodes"),
    "task_results": Figure("Test reward", "task_results", "tasks.rewards", intervals=True),
    "task_menu_size": Figure(
        "The lead against the size of the menu",
        "task_comparisons",
        "tasks.menu_size",
        intervals=True,
        varying="menu_size",
    ),
    "task_costs": Figure("Quality against cost", "task_costs", "tasks.costs", intervals=True),
    **{
        f"{prefix}_{name}": Figure(title, f"{prefix}_{name}", f"training.{drawing}")
        for prefix in ("selection", "dining", "task")
        for name, title, drawing in (
            ("checkpoints", "Dev score of every checkpoint", "checkpoints"),
            ("training", "Training curves", "task_curves" if prefix == "task" else "curves"),
        )
    },
}
