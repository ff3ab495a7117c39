"""The settings of the dining study's jobs."""

from collections import defaultdict
from collections.abc import Mapping

from fullgroup.config.dining import REFERENCE_AGENTS, Dining, Evaluation
from fullgroup.config.study import Study
from fullgroup.errors import UserError
from fullgroup.plan.graph import Plan, Spec, Wildcards
from fullgroup.training.checkpoints import checkpoint_steps

Counts = dict[tuple[int, int, str], int]
_SECTION = {"section": "dining"}


def _dining(config: Study) -> Dining:
    assert config.dining is not None
    return config.dining


def audit(plan: Plan, wildcards: Wildcards) -> Spec:
    dining, name = _dining(plan.config), wildcards.reward
    return Spec(
        {"reward": dining.reward.used(name), "games": _listed(dining.audit.counts())}
        | dining.protocol.pick("show_meals"),
        modules=_reward_code(dining, name),
        tags=_SECTION | {"reward": name},
    )


def own_reward(plan: Plan, wildcards: Wildcards) -> Spec:
    dining, name = _dining(plan.config), wildcards.reward
    tags = _SECTION | {"reward": name, "agent": wildcards.agent}
    return Spec({"reward": dining.reward.used(name)}, modules=_reward_code(dining, name), tags=tags)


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
    dining, agent, mode = _dining(plan.config), wildcards.agent, wildcards.mode
    labels = {"agent": agent, "mode": mode, "split": "test"}
    settings = labels | {"seed": 0, "games": _listed(*untrained_games(dining)[agent, mode])}
    if agent in REFERENCE_AGENTS:
        rules, player = dining.protocol.pick("show_meals"), "fullgroup.dining.agents:play_reference"
    else:
        rules, player = {"protocol": _protocol(plan, agent, mode)}, "fullgroup.dining.evaluate:play_untrained"
    return Spec(settings | rules, {"player": player}, tags=_SECTION | labels)


def training(plan: Plan, wildcards: Wildcards) -> Spec:
    dining, name, seed = _dining(plan.config), wildcards.arm, int(wildcards.seed)
    arm = dining.arms[name]
    protocol = dict(_protocol(plan, str(arm.model), arm.mode))
    del protocol["temperature"]  # training has its own
    reward = dining.reward.used(arm.reward)
    return Spec(
        {"name": name, "seed": seed, "arm": arm.used(), "reward": reward, "protocol": protocol},
        {"trainer": f"fullgroup.dining.train_{arm.mode}:train_philosopher"},
        _reward_code(dining, arm.reward),
        _SECTION | {"arm": name, "seed": seed},
        {"processes": plan.config.compute.processes},
    )


def sweep(plan: Plan, wildcards: Wildcards) -> Spec:
    arm = _dining(plan.config).arms[wildcards.arm]
    steps = {"steps": checkpoint_steps(arm.total_steps, arm.checkpoint_every)}
    return _playing(plan, wildcards, arm.mode, "dev", arm.evaluation.sweep.counts(), steps)


def evaluation(plan: Plan, wildcards: Wildcards) -> Spec:
    tested = _dining(plan.config).arms[wildcards.arm].evaluation
    checkpoints = {"checkpoints": ["selected", "final", *(["peak"] if tested.peak else [])]}
    return _playing(
        plan, wildcards, wildcards.mode, "test", tested.games(wildcards.mode).counts(), checkpoints
    )


def _playing(
    plan: Plan, wildcards: Wildcards, mode: str, split: str, games: Counts, which: Mapping[str, object]
) -> Spec:
    arm = _dining(plan.config).arms[wildcards.arm]
    labels = {"agent": wildcards.arm, "seed": int(wildcards.seed), "mode": mode, "split": split}
    rules = {"games": _listed(games), "protocol": _protocol(plan, str(arm.model), mode)}
    tags = _SECTION | {"arm": wildcards.arm} | labels
    return Spec({**labels, **rules, **arm.pick("lora_rank"), **which}, tags=tags)


def _protocol(plan: Plan, name: str, mode: str) -> Mapping[str, object]:
    model, protocol = plan.config.models[name], _dining(plan.config).protocol_of(name)
    if mode == "menu" and model.endpoint:
        raise UserError(
            f"dining.untrained.{name}.modes: an endpoint can generate but not be scored; set `modes: [free]`"
        )
    if mode == "menu" and model.thinking:
        raise UserError(
            f"models.{name}.thinking: `menu` mode scores replies that have no thinking in them; let {name!r} "
            "dine in `free` mode only, or add the model again with `thinking: false`"
        )
    if model.thinking and not protocol.thinking_tokens:
        raise UserError(
            f"dining.model_protocols.{name}.thinking_tokens: missing; {name!r} thinks, and a reply that is "
            "cut short counts as no call"
        )
    return protocol.used(mode)


def _reward_code(dining: Dining, name: str) -> list[str]:
    return [dining.reward.custom[name]] if name in dining.reward.custom else []


def _listed(*counts: Counts) -> list[list[int | str]]:
    """[philosophers, rounds, turn order, episodes] for each game, with the most episodes asked for."""
    games = sorted({game for each in counts for game in each})
    return [[*game, max(each.get(game, 0) for each in counts)] for game in games]
