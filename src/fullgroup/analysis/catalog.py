"""Every table and figure that a study can have, in the report's order."""

from dataclasses import dataclass


@dataclass(frozen=True)
class Table:
    section: str
    title: str
    about: str
    columns: tuple[str, ...]
    sql: str
    inference: str | None
    """The function of `analysis.inference` that completes the SQL's rows."""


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


TABLES: dict[str, Table] = {}
SECTIONS = {"selection": "Tool selection", "dining": "Dining philosophers", "tasks": "Your tasks"}


def _table(
    section: str, name: str, title: str, about: str, columns: str, inference: str | None = None, sql: str = ""
) -> None:
    TABLES[name] = Table(section, title, about, tuple(columns.split()), sql or name, inference)


def _training_tables(section: str, prefix: str) -> None:
    _table(
        section,
        f"{prefix}_checkpoints",
        "Checkpoints",
        "Every checkpoint is scored on dev data, and the best is the one that is tested.",
        "arm seed step dev_score selected final peak",
        sql="checkpoint_scores",
    )
    _table(
        section,
        f"{prefix}_training",
        "Training",
        "What each update saw. Arms that train on different rewards are not on one scale.",
        "arm seed step loss training_reward entropy dead_groups parse_rate",
        sql="training_steps",
    )


_TESTED = "difference ci_low ci_high test p_value p_holm"
_GAME = "agent checkpoint mode philosophers rounds turn_order"

_table(
    "selection",
    "selection_accuracy",
    "Accuracy",
    "How often the reasoner is right on test questions with the tools that each method picks.",
    "suite reasoner method kind decoding accuracy ci_low ci_high tools parse_rate seeds questions",
    "rates",
)
_table(
    "selection",
    "selection_tests",
    "Are the differences real?",
    "Differences in accuracy on the same questions, corrected within each suite and reasoner.",
    f"suite reasoner method against decoding {_TESTED} seeds questions",
    "rate_differences",
)
_table(
    "selection",
    "selection_mcnemar",
    "McNemar tests, seed by seed",
    "The same comparisons as exact tests of single runs, corrected within each suite, reasoner and seed.",
    "suite reasoner method against decoding seed only_method only_against questions p_value p_holm",
    "mcnemar_tests",
)
_table(
    "selection",
    "selection_published",
    "Beside the paper",
    "Rows marked as the paper's are quoted from arXiv 2609.10221, one run each, and were not measured here. "
    "They compare with this study's only if the models and the data are the same.",
    "source suite reasoner no_tools random all_tools described sft dpo grpo fgpo best_fixed_on_test oracle",
)
_table(
    "selection",
    "transfer",
    "Transfer",
    "The same choices under every reasoner and suite, each against that reasoner with no tools.",
    f"suite reasoner method decoding accuracy {_TESTED}",
    "rate_differences",
)
_table(
    "selection",
    "estimator_reward",
    "Estimator × reward",
    "The exact objective against the sampled one, in each of its modes, under the same reward.",
    f"suite reward mode method against accuracy against_accuracy {_TESTED} change",
    "rate_differences",
)
_table(
    "selection",
    "regime",
    "Library size and budget",
    "For each library, FGPO against the GRPO arm that comes nearest to it in reasoner calls.",
    "suite library tools_in_library method against table_calls on_demand_calls accuracy against_accuracy "
    f"{_TESTED}",
    "rate_differences",
)
_table(
    "selection",
    "coverage",
    "Coverage",
    "Accuracy of the checkpoint chosen on dev, against how many subsets an update sees.",
    "suite k method decoding accuracy ci_low ci_high tools seeds",
    "rates",
)
_table(
    "selection",
    "sensitivity",
    "Sensitivity",
    "Each variant against the leading arm of its objective.",
    f"suite method against change accuracy against_accuracy {_TESTED} tools",
    "rate_differences",
)
_table(
    "selection",
    "dead_groups",
    "Dead groups",
    "The chance that G samples from a policy all earn the same reward, on test questions.",
    "suite method reward group_size dead_groups",
)
_training_tables("selection", "selection")
_table(
    "selection",
    "routing_tools",
    "Routing",
    "How often each arm calls each tool, by family of question.",
    "suite method decoding family tool call_rate",
)
_table(
    "selection",
    "routing_subsets",
    "Subsets chosen",
    "The subsets that each arm chose, and always the empty one, with the policy's mass on each.",
    "suite method decoding subset subset_tools share probability mass",
)
_table(
    "selection",
    "family_accuracy",
    "Accuracy by family",
    "Under the training reasoner.",
    "suite family method decoding accuracy tools questions",
)
_table(
    "selection",
    "tools_alone",
    "Tools alone",
    "Each tool's own answer with no language model, which shows how much the reasoner adds.",
    "suite family tool accuracy answered chance questions",
)
_table(
    "selection",
    "cost",
    "Cost of answering",
    "Tools and prompt tokens for each test question, under the training reasoner.",
    "suite library method decoding accuracy tools input_tokens",
)
_table(
    "selection",
    "reasoner_calls",
    "Cost of training",
    "Reasoner calls for the outcome table, against asking for each reward when it is needed.",
    "method tools_in_library train_questions updates table_calls on_demand_calls",
)
_table(
    "selection",
    "library_ablation",
    "Without each tool",
    "Both ceilings when one tool is taken out of the library.",
    "suite library removed_tool best_fixed_on_test oracle questions",
)
_table(
    "selection",
    "library_size",
    "Smaller libraries",
    "What a choice can change, averaged over all ways to keep that many tools.",
    "suite library tools_kept unchanged best_fixed_on_test oracle",
)
_table(
    "selection",
    "oracle_by_luck",
    "Oracle by luck",
    "The oracle with evidence shuffled between questions: the headroom that is only having many tries.",
    "suite no_tools shuffled_oracle oracle difference ci_low ci_high p_value questions",
    "rate_differences",
)
_table(
    "selection",
    "leakage",
    "Leakage",
    "What was removed so that the splits and the tools' reference sets stay apart.",
    "suite family split reason removed",
)
_table(
    "dining",
    "dining_results",
    "Results",
    "Every agent on test episodes, under both rewards.",
    f"{_GAME} seeds episodes paper_reward welfare welfare_low welfare_high deadlock_rate deadlock_low "
    "deadlock_high meals starved no_call_rate action_entropy parse_failure_rate truncation_rate",
    "dining_intervals",
)
_table(
    "dining",
    "dining_rewards",
    "Rewards",
    "The mean and the spread of every reward, your own included, over test episodes.",
    f"reward {_GAME} episodes mean_reward ci_low ci_high lowest lower_quartile median upper_quartile highest",
    "means",
)
_table(
    "dining",
    "dining_tests",
    "Did training help?",
    "Each checkpoint against its untrained base model, corrected within each reward and kind of checkpoint.",
    f"reward {_GAME} against seeds episodes against_episodes mean_reward against_reward {_TESTED} "
    "welch_t welch_df p_welch hedges_g g_low g_high detectable_g",
    "dining_tests",
)
_table(
    "dining",
    "dining_objectives",
    "What does enumeration add?",
    "The full-group objective against GRPO on the same training reward and games, corrected within each "
    "reward and kind of checkpoint.",
    f"reward {_GAME} against mean_reward against_reward {_TESTED}",
    "dining_tests",
)
_table(
    "dining",
    "reward_audit",
    "Reward audit",
    "A reward fails if an agent that serves no meals outranks one that does, or if a meal can lower it.",
    "reward passed philosophers rounds turn_order agent episodes mean_reward meals deadlock_rate outranks "
    "meal_drop meal_drop_example",
)
_training_tables("dining", "dining")
_table(
    "dining",
    "dining_episode",
    "One episode",
    "Each agent's first test episode at its smallest table. An arm plays its first seed, as selected.",
    "agent mode turn_order round seat action holds reply",
)
_table(
    "tasks",
    "task_results",
    "Results",
    "The reward of the candidate that each method picks, on test prompts.",
    "task method kind decoding mean_reward ci_low ci_high regret best_rate parse_rate seeds questions",
    "means",
)
_table(
    "tasks",
    "task_tests",
    "Are the differences real?",
    "Differences in reward on the same prompts, corrected within each task.",
    f"task method against {_TESTED} seeds questions",
    "mean_differences",
)
_training_tables("tasks", "task")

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
        "Reward against table size",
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
    "dining_episode": Figure("Who holds what, and who eats", "dining_episode", "episode.episodes"),
    "task_results": Figure("Test reward", "task_results", "tasks.rewards", intervals=True),
}
for _prefix in ("selection", "dining", "task"):
    _scores, _steps = f"{_prefix}_checkpoints", f"{_prefix}_training"
    FIGURES[_scores] = Figure("Dev score of every checkpoint", _scores, "training.checkpoints")
    FIGURES[_steps] = Figure("Training curves", _steps, "training.curves")
