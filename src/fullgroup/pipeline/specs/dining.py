"""The settings of the dining study's jobs."""

from collections import defaultdict
from typing import Any

from fullgroup.config.dining import (
    REFERENCE_AGENTS,
    Dining,
    Evaluation,
    Philosopher,
    RewardFormula,
    TurnOrder,
)
from fullgroup.dining.settings import (
    AuditSettings,
    GameCounts,
    PhilosopherSettings,
    PlaySettings,
    ProtocolSettings,
    RewardSettings,
)
from fullgroup.errors import UserError
from fullgroup.pipeline.plan import Plan, Spec, Wildcards
from fullgroup.pipeline.specs.players import (
    dining_of,
    partners_of,
    player,
    player_models,
    prompting,
    reference_parts,
)
from fullgroup.training.checkpoints import checkpoint_steps

Counts = dict[tuple[int, int, TurnOrder], int]
_SECTION = {"section": "dining"}


def audit(plan: Plan, wildcards: Wildcards) -> Spec:
    dining, name = dining_of(plan.config), wildcards.reward
    reward, games = dining.reward.used(name), _listed(dining.audit.counts())
    settings = AuditSettings(reward=reward, games=games, show_meals=dining.protocol.show_meals)
    return Spec(settings, _SECTION | {"reward": name}, reference_parts(REFERENCE_AGENTS), _code(reward))


def own_reward(plan: Plan, wildcards: Wildcards) -> Spec:
    reward = dining_of(plan.config).reward.used(wildcards.reward)
    tags = _SECTION | {"reward": reward.name, "agent": wildcards.agent}
    return Spec(RewardSettings(reward=reward), functions=_code(reward), tags=tags)


def untrained_games(dining: Dining) -> dict[tuple[str, str], list[Counts]]:
    """By agent and mode. A model plays every game that its arms are tested on, and reference agents all."""
    tested: list[tuple[str, Evaluation]] = [(str(arm.model), arm.evaluation) for arm in dining.arms.values()]
    wanted: dict[tuple[str, str], list[Counts]] = defaultdict(list)
    for model, evaluation in [*tested, *dining.untrained.items()]:
        for mode in evaluation.modes:
            wanted[model, mode].append(evaluation.games(mode).counts())
    played = [counts for each in wanted.values() for counts in each] or [dining.evaluation.menu.counts()]
    at_least = dict.fromkeys((game for counts in played for game in counts), dining.evaluation.menu.episodes)
    return dict(sorted(wanted.items())) | {(agent, "menu"): [at_least] for agent in REFERENCE_AGENTS}


def untrained(plan: Plan, wildcards: Wildcards) -> Spec:
    dining, agent, mode = dining_of(plan.config), wildcards.agent, wildcards.mode
    labels = {"agent": agent, "mode": mode, "split": "test"}
    games = _listed(*untrained_games(dining)[agent, mode])
    if agent in REFERENCE_AGENTS:
        settings = PlaySettings(**labels, seed=0, games=games, show_meals=dining.protocol.show_meals)
    else:
        settings = PlaySettings(**labels, seed=0, games=games, protocol=prompting(plan.config, agent, mode))
    return Spec(settings, _SECTION | labels, reference_parts([agent]), generates=mode != "menu")


def training(plan: Plan, wildcards: Wildcards) -> Spec:
    arm, name, seed = _arm(plan, wildcards), wildcards.arm, int(wildcards.seed)
    played = prompting(plan.config, str(arm.model), arm.mode, arm)
    protocol = ProtocolSettings(
        **played.model_dump(exclude_unset=True, exclude={"temperature"})
    )  # the arm has one
    reward = dining_of(plan.config).reward.used(arm.reward)
    settings = PhilosopherSettings(
        name=name, seed=seed, arm=Philosopher(**arm.used()), reward=reward, protocol=protocol
    )
    if partners := partners_of(plan.config, arm, seed):
        settings.partners = [player(plan.config, partner, "menu") for partner in partners]
        if thinker := next((one.name for one in settings.partners if one.generates), None):
            raise UserError(f"dining.arms.{name}.partners: {thinker!r} thinks, and so has no policy table")
    is_free = arm.mode == "free"
    return Spec(
        settings,
        _SECTION | {"arm": name, "seed": seed},
        [f"objective.dining_{'free' if is_free else arm.objective}", *reference_parts(partners)],
        _code(reward),
        generates=is_free,
        processes=plan.config.compute.processes,
        runtime={"players": player_models(plan.config, partners)},
    )


def sweep(plan: Plan, wildcards: Wildcards) -> Spec:
    arm = _arm(plan, wildcards)
    steps = checkpoint_steps(arm.total_steps, arm.checkpoint_every)
    mode = arm.evaluation.sweep_mode or arm.mode
    return _playing(plan, wildcards, mode, "dev", arm.evaluation.sweep.counts(), steps=steps)


def evaluation(plan: Plan, wildcards: Wildcards) -> Spec:
    tested, mode = _arm(plan, wildcards).evaluation, wildcards.mode
    kinds = ["selected", "final", *(["peak"] if tested.peak else [])]
    return _playing(plan, wildcards, mode, "test", tested.games(mode).counts(), checkpoints=kinds)


def _arm(plan: Plan, wildcards: Wildcards) -> Philosopher:
    arm = plan.arms[wildcards.arm].settings
    assert isinstance(arm, Philosopher)
    return arm


def _playing(plan: Plan, wildcards: Wildcards, mode: str, split: str, games: Counts, **which: Any) -> Spec:
    arm = _arm(plan, wildcards)
    labels = {"agent": wildcards.arm, "seed": int(wildcards.seed), "mode": mode, "split": split}
    protocol = prompting(plan.config, str(arm.model), mode, arm)
    settings = PlaySettings(
        **labels, **which, games=_listed(games), protocol=protocol, lora_rank=arm.lora_rank
    )
    return Spec(settings, _SECTION | {"arm": wildcards.arm} | labels, generates=mode != "menu")


def _code(reward: RewardFormula) -> list[str]:
    return [reward.function] if reward.function else []


def _listed(*counts: Counts) -> GameCounts:
    """Each game, with the most episodes asked for."""
    games = sorted({game for each in counts for game in each})
    return [(*game, max(each.get(game, 0) for each in counts)) for game in games]
