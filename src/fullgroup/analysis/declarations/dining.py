"""The dining study's tables, in the report's order."""

from itertools import product

from fullgroup.analysis.columns import Column
from fullgroup.analysis.declarations.dining_study import DiningStudy
from fullgroup.analysis.declarations.table import TESTED, Needs, Table, pick, training_tables
from fullgroup.config.dining import REFERENCE_AGENTS, Philosopher

_GAME = "agent checkpoint mode philosophers rounds turn_order"
_REPLIES = "parse_failure_rate truncation_rate filtered_rate malformed_call_rate answered_by"
_MIXED = (
    "mode philosophers rounds turn_order episodes welfare ci_low ci_high deadlock_rate meals starved "
    f"{_REPLIES}"
)


def _mixed(study: DiningStudy, key: str) -> Needs | None:
    is_played = getattr(study.dining.cross_play, key, None)
    return Needs(pick(study.records, "mixed_episodes")) if is_played else None


def _objectives(study: DiningStudy) -> Needs | None:
    """Each enumerating arm with each GRPO arm that learns the same thing, and is tested on a common game."""

    def lesson(arm: Philosopher) -> tuple[object, ...]:
        start = arm.model, arm.start_from
        return start, arm.reward, arm.stages(), arm.trained_on(), arm.renormalise, arm.partners

    def tested_on(arm: Philosopher) -> set[tuple[object, ...]]:
        return {
            (mode, *game) for mode in arm.evaluation.modes for game in arm.evaluation.games(mode).counts()
        }

    arms = sorted(study.dining.arms.items())
    pairs = [
        {"agent": name, "against": other}
        for (name, exact), (other, sampled) in product(arms, arms)
        if exact.objective != sampled.objective == "grpo"
        and lesson(exact) == lesson(sampled)
        and tested_on(exact) & tested_on(sampled)
    ]
    agents = sorted({name for pair in pairs for name in pair.values()})
    return study.played(agents, pairs=pairs) if pairs else None


def _comparisons(study: DiningStudy) -> Needs | None:
    pairs = [
        {
            "pair": place,
            "comparison": title,
            "method": one,
            "against": other,
            "is_reference": other in REFERENCE_AGENTS,
        }
        for place, (title, (one, other)) in enumerate(sorted(study.dining.comparisons.items()))
    ]
    agents = sorted({name for pair in study.dining.comparisons.values() for name in pair})
    return study.played(agents, own_rewards=False, pairs=pairs) if pairs else None


def _episode(study: DiningStudy) -> Needs:
    checkpoints = pick(study.records, "checkpoints")
    first_runs = [
        record
        for record in pick(study.records, "turns", split="test")
        if all(
            run.tags.get("seed", 0) >= record.tags.get("seed", 0)
            for run in pick(checkpoints, "checkpoints", arm=record.tags["agent"])
        )
    ]
    context = {"agents": study.agent_rows(study.everyone)}
    return Needs(first_runs + checkpoints, context, optional=("checkpoints",))


TABLES: list[Table[DiningStudy]] = [
    Table(
        "dining_results",
        "Results",
        "Every agent on test episodes, under both rewards.",
        f"{_GAME} seeds episodes paper_reward welfare welfare_low welfare_high deadlock_rate deadlock_low "
        f"deadlock_high meals starved no_call_rate action_entropy {_REPLIES}",
        lambda study: study.played(study.everyone, own_rewards=False),
        inference="dining_intervals",
    ),
    Table(
        "dining_comparisons",
        "Planned comparisons",
        "The comparisons that the config lists, by the selected checkpoints' welfare, corrected together.",
        f"comparison agent against mode philosophers rounds turn_order welfare against_welfare {TESTED}",
        _comparisons,
        inference="dining_tests",
        new_columns={"against_welfare": Column(float, "The mean welfare of what it is compared with.")},
        exists_if="`comparisons`",
    ),
    Table(
        "dining_rewards",
        "Rewards",
        "The mean and the spread of every reward, your own included, over test episodes.",
        f"reward {_GAME} episodes mean_reward ci_low ci_high lowest lower_quartile median "
        "upper_quartile highest",
        lambda study: study.played(study.everyone),
        inference="means",
    ),
    Table(
        "dining_tests",
        "Did training help?",
        "Each checkpoint against its untrained base model, corrected within each reward and "
        "kind of checkpoint.",
        f"reward {_GAME} against seeds episodes against_episodes mean_reward against_reward {TESTED} "
        "welch_t welch_df p_welch hedges_g g_low g_high detectable_g",
        lambda study: study.played([*study.bases, *study.trained]) if study.trained else None,
        inference="dining_tests",
        exists_if="there is an arm",
    ),
    Table(
        "dining_objectives",
        "What does enumeration add?",
        "Each enumerating objective against GRPO on the same reward and games, corrected within each "
        "reward and kind of checkpoint.",
        f"reward {_GAME} against mean_reward against_reward {TESTED}",
        _objectives,
        inference="dining_tests",
        exists_if="such a pair of arms exists",
    ),
    Table(
        "cross_play",
        "Cross-play",
        "A host has every seat but one, which goes to a guest and moves on by one each episode.",
        f"host guest {_MIXED} guest_meals",
        lambda study: _mixed(study, "hosts"),
        inference="means",
        new_columns={
            "host": Column(str, "The agent in all seats but one. An arm's run is arm/seed."),
            "guest": Column(str, "The agent in the other seat."),
            "guest_meals": Column(float, "The guest's meals in an episode."),
        },
        exists_if="`cross_play.hosts`",
    ),
    Table(
        "mixed_tables",
        "Mixed tables",
        "Each table that the config seats agent by agent.",
        f"lineup seats {_MIXED}",
        lambda study: _mixed(study, "tables"),
        inference="means",
        new_columns={
            "lineup": Column(str, "The table's name."),
            "seats": Column(str, "Its agents, from seat 0."),
        },
        exists_if="`cross_play.tables`",
    ),
    Table(
        "reward_audit",
        "Reward audit",
        "A reward fails if an agent that serves no meals outranks one that does, or if a meal can lower it.",
        "reward passed philosophers rounds turn_order agent episodes mean_reward meals "
        "deadlock_rate outranks "
        "meal_drop meal_drop_example",
        lambda study: Needs(pick(study.records, "audit")),
    ),
    *training_tables("dining"),
    Table(
        "dining_episode",
        "One episode",
        "Each agent's first test episode with the fewest philosophers. An arm plays its first "
        "seed, as selected.",
        "agent mode turn_order round seat action holds reply message",
        _episode,
    ),
]
