"""The settings and files of the agents that sit beside others: at mixed tables, and as partners."""

from collections.abc import Iterable

from fullgroup.config.dining import REFERENCE_AGENTS, Dining, Philosopher
from fullgroup.config.study import Study
from fullgroup.dining.settings import MixedTableSettings, Player, ProtocolSettings
from fullgroup.errors import UserError
from fullgroup.pipeline.plan import Plan, Spec, Wildcards
from fullgroup.pipeline.specs.templates import template_text


def dining_of(config: Study) -> Dining:
    assert config.dining is not None
    return config.dining


def prompting(config: Study, name: str, mode: str, arm: Philosopher | None = None) -> ProtocolSettings:
    """How a model is asked, untrained or as this arm."""
    model, protocol = config.models[name], dining_of(config).protocol_of(name)
    if mode == "menu" and model.endpoint:
        raise UserError(
            f"dining.untrained.{name}.modes: an endpoint can generate but not be scored; set `modes: [free]`"
        )
    if mode == "menu" and model.thinking:
        raise UserError(
            f"models.{name}.thinking: `menu` mode scores replies that have no thinking in them; let {name!r} "
            "dine in `free` mode only, or add the model again with `thinking: false`"
        )
    settings = ProtocolSettings(
        **protocol.used(mode, model), template=template_text("philosopher", protocol.template)
    )
    if protocol.show_order or (protocol.show_order is None and arm and arm.needs_order):
        settings.show_order = True
    if mode == "menu" and arm and not arm.renormalise:
        settings.renormalise = False
    return settings


def runs_named(config: Study, name: str) -> list[str]:
    """An arm stands for each of its runs, which are `arm/seed`."""
    arm = dining_of(config).arms.get(name)
    return [f"{name}/{seed}" for seed in config.seeds_of(arm)] if arm else [name]


def partners_of(config: Study, arm: Philosopher, seed: int) -> list[str]:
    """Of another arm, the run with the same seed, or else its first."""
    runs = (runs_named(config, name) for name in arm.partners)
    return [next((run for run in own if run.endswith(f"/{seed}")), own[0]) for own in runs]


def _model_of(config: Study, name: str) -> str | None:
    arm = dining_of(config).arms.get(name.partition("/")[0])
    return str(arm.model) if arm else None if name in REFERENCE_AGENTS else name


def player_inputs(plan: Plan, names: Iterable[str]) -> dict[str, str]:
    inputs = {}
    for name in names:
        if model := _model_of(plan.config, name):
            inputs[Player(name=name).model_input] = f"{plan.root}/models/{model}.json"
        if "/" in name:
            inputs[Player(name=name).adapter_input] = f"{plan.root}/adapters/{name.replace('/', '/seed')}"
    return inputs


def player(config: Study, name: str, mode: str) -> Player:
    """A model that cannot be scored generates, whatever the mode."""
    if (key := _model_of(config, name)) is None:
        return Player(name=name)
    model, arm = config.models[key], dining_of(config).arms.get(name.partition("/")[0])
    own = "free" if mode == "menu" and (model.endpoint or model.thinking) else mode
    protocol, generates = prompting(config, key, own, arm), own != "menu"
    return Player(name=name, model=model.identity(generates), protocol=protocol, generates=generates)


def reference_parts(names: Iterable[str]) -> list[str]:
    return ["search.best_table"] if "best_table" in names else []


def player_models(config: Study, names: Iterable[str]) -> dict[str, object]:
    models = ((name, _model_of(config, name)) for name in names)
    return {name: config.models[key].model_dump(mode="json") for name, key in models if key}


def seated(config: Study) -> tuple[list[str], list[str], dict[str, list[str]]]:
    """The hosts, the guests, and each named table's seats."""
    mixed = dining_of(config).cross_play
    assert mixed is not None
    hosts, guests = (
        list(dict.fromkeys(run for name in names for run in runs_named(config, name)))
        for names in (mixed.hosts, [*mixed.hosts, *mixed.guests] if mixed.hosts else [])
    )
    return (
        hosts,
        guests,
        {table: [runs_named(config, n)[0] for n in seats] for table, seats in mixed.tables.items()},
    )


def everyone_seated(config: Study) -> list[str]:
    _, guests, tables = seated(config)
    return sorted({*guests, *(name for seats in tables.values() for name in seats)})


def seats_only_endpoints(config: Study) -> bool:
    keys = filter(None, (_model_of(config, name) for name in everyone_seated(config)))
    return all(config.models[key].endpoint for key in keys)


def mixed_tables(plan: Plan, wildcards: Wildcards) -> Spec:
    config, dining = plan.config, dining_of(plan.config)
    assert dining.cross_play is not None
    hosts, guests, tables = seated(config)
    players = [player(config, name, dining.cross_play.mode) for name in everyone_seated(config)]
    models = {one.name: config.models[key] for one in players if (key := _model_of(config, one.name))}
    local = {name: model for name, model in models.items() if not model.endpoint}
    speaking = {one.name for one in players if one.generates}
    if len(speaking & local.keys()) > 1 or (speaking & local.keys() and local.keys() - speaking):
        # vLLM takes a whole GPU for one model.
        models |= {name: model.model_copy(update={"engine": "transformers"}) for name, model in local.items()}
    runtime: dict[str, object] = {
        "players": {name: model.model_dump(mode="json") for name, model in models.items()}
    }
    if local:  # the job is sized for the models of its fullest table
        at_once = max(len(speaking & local.keys() & {*seats}) for seats in [[], *tables.values()])
        at_once = max(at_once, min(len(speaking & local.keys() & {*guests}), 2), 1)
        widest = max(local.values(), key=lambda model: model.dtype == "float32")
        runtime |= {"model": widest.model_dump(mode="json"), "at_once": at_once}
    settings = MixedTableSettings(
        **dining.cross_play.pick("mode", "philosophers", "rounds", "turn_orders", "episodes"),
        **dining.protocol.pick("show_meals", "message_length"),
        hosts=hosts,
        guests=guests,
        tables=tables,
        players=players,
    )
    engines = [f"engine.{engine}" for name in speaking for engine in models[name].engines]
    parts = [*engines, *reference_parts(one.name for one in players)]
    return Spec(settings, {"section": "dining"}, parts, generates=bool(speaking), runtime=runtime)
