"""The dining study's tables."""

from collections.abc import Collection, Iterator, Sequence
from dataclasses import replace
from itertools import product
from typing import Any

from fullgroup.config.dining import BUILT_IN_REWARDS, REFERENCE_AGENTS, Dining, Philosopher
from fullgroup.plan.tables.needs import Needs, pick, training_tables
from fullgroup.store.pack import Record


def dining_tables(dining: Dining, records: Sequence[Record]) -> Iterator[Needs]:
    bases = {str(arm.model) for arm in dining.arms.values()}
    everyone = [*REFERENCE_AGENTS, *sorted({*bases, *dining.untrained}), *sorted(dining.arms)]
    checkpoints = pick(records, "checkpoints")

    def played(name: str, agents: Collection[str], own_rewards: bool) -> Needs:
        read = pick(records, "episodes", split="test", agent=agents)
        read += pick(checkpoints, "checkpoints", arm=agents)
        return Needs(
            name,
            read + (pick(records, "episode_rewards", agent=agents) if own_rewards else []),
            {"agents": _agents(dining, agents)},
            {"rewards": [dining.reward.used(reward) for reward in BUILT_IN_REWARDS]},
            optional=("checkpoints",),
            constant=_constant(dining),
        )

    yield played("dining_results", everyone, own_rewards=False)
    yield played("dining_rewards", everyone, own_rewards=True)
    if dining.arms:
        yield played("dining_tests", [*sorted(bases), *sorted(dining.arms)], own_rewards=True)
    if pairs := _objective_pairs(dining):
        arms = sorted({name for pair in pairs for name in pair.values()})
        needs = played("dining_objectives", arms, own_rewards=True)
        yield replace(needs, context=needs.context | {"pairs": pairs})
    yield Needs("reward_audit", pick(records, "audit"))
    first_runs = [
        record
        for record in pick(records, "turns", split="test")
        if all(
            other.tags.get("seed", 0) >= record.tags.get("seed", 0) for other in _runs(checkpoints, record)
        )
    ]
    context = {"agents": _agents(dining, everyone)}
    yield Needs("dining_episode", first_runs + checkpoints, context, optional=("checkpoints",))
    yield from training_tables("dining", records, list(dining.arms))


def _objective_pairs(dining: Dining) -> list[dict[str, Any]]:
    """Each full-group arm with each GRPO arm that learns the same thing, and is tested on a common game."""

    def lesson(arm: Philosopher) -> tuple[Any, ...]:
        return arm.model, arm.reward, arm.stages(), arm.turn_order

    arms = sorted(dining.arms.items())
    return [
        {"agent": name, "against": other}
        for (name, exact), (other, sampled) in product(arms, arms)
        if (exact.objective, sampled.objective) == ("full_group", "grpo")
        and lesson(exact) == lesson(sampled)
        and _tested_on(exact) & _tested_on(sampled)
    ]


def _tested_on(arm: Philosopher) -> set[tuple[Any, ...]]:
    return {(mode, *game) for mode in arm.evaluation.modes for game in arm.evaluation.games(mode).counts()}


def _runs(checkpoints: Sequence[Record], record: Record) -> list[Record]:
    return pick(checkpoints, "checkpoints", arm=record.tags["agent"])


def _agents(dining: Dining, names: Collection[str]) -> list[dict[str, Any]]:
    rows = []
    for place, name in enumerate(names):
        arm = dining.arms.get(name)
        trained = {"base": arm.model if arm else None, "tests_peak": bool(arm and arm.evaluation.peak)}
        rows.append({"agent": name, "place": place, **trained})
    return rows


def _constant(dining: Dining) -> tuple[str, ...]:
    evaluations = [*(arm.evaluation for arm in dining.arms.values()), *dining.untrained.values()]
    games = [own.games(mode) for own in evaluations or [dining.evaluation] for mode in own.modes]
    return tuple(key for key in ("philosophers", "rounds") if all(len(getattr(g, key)) == 1 for g in games))
