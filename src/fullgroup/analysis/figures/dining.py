"""The dining paper's figures."""

from collections.abc import Callable

from matplotlib.figure import Figure

from fullgroup.analysis.figures import drawing
from fullgroup.analysis.figures.drawing import BLUE, GREY, INK, Look, looks, split
from fullgroup.config.dining import REFERENCE_AGENTS
from fullgroup.store.records import Row

_GAME = {"philosophers": "{} seats", "rounds": "{} rounds", "turn_order": "{}", "mode": "{} mode"}


def _agent(row: Row) -> str:
    return f"{row['agent']} ({row['checkpoint']})" if row["checkpoint"] else row["agent"]


def _game(rows: list[Row], apart_from: str = "") -> Callable[[Row], str]:
    """Names a game by what differs among these rows' games, or by all of it if they are one game."""
    keys = [key for key in _GAME if key != apart_from]
    keys = [key for key in keys if len(split(rows, key)) > 1] or keys[:2]
    return lambda row: ", ".join(_GAME[key].format(row[key]) for key in keys)


def _agent_looks(rows: list[Row]) -> dict[str, Look]:
    """Reference agents are grey, and an arm's checkpoints share its colour."""
    colours = looks(row["agent"] for row in rows if row["agent"] not in REFERENCE_AGENTS)
    for agent, marker in zip(REFERENCE_AGENTS, "x+12*", strict=True):
        colours[agent] = {"color": GREY, "marker": marker, "linewidth": 0.8, "markersize": 7}
    other = {"linestyle": ":", "markerfacecolor": "none", "markersize": 8}
    styles = {"final": other, "peak": other | {"linestyle": "-.", "alpha": 0.5}}
    return {_agent(row): colours[row["agent"]] | styles.get(row["checkpoint"], {}) for row in rows}


def _columns(rows: list[Row]) -> int:
    """One column of panels for each reward."""
    return max(2, len({row.get("reward") for row in rows}))


def _by_agent(rows: list[Row], panel: Callable[[Row], str], value: str, name: str, interval: str) -> Figure:
    sizes = looks(f"{size} seats" for size in sorted(split(rows, "philosophers")))

    def look(row: Row) -> Look:
        return sizes[f"{row['philosophers']} seats"]

    figure, _ = drawing.dot_panels(
        split(rows, panel), _agent, value, name, look, interval, _columns(rows), sharex=False
    )
    drawing.legend(figure, sizes)
    return figure


def _game_first(rows: list[Row], game: Callable[[Row], str]) -> list[Row]:
    """Ordered so that one game's rewards are side by side."""
    return [row for group in split(rows, game).values() for row in group]


def reward_by_agent(rows: list[Row]) -> Figure:
    game = _game(rows, apart_from="philosophers")
    return _by_agent(
        _game_first(rows, game), lambda r: f"{r['reward']}: {game(r)}", "mean_reward", "mean reward", "ci"
    )


def deadlock_rates(rows: list[Row]) -> Figure:
    figure = _by_agent(
        rows, _game(rows, apart_from="philosophers"), "deadlock_rate", "deadlock rate", "deadlock"
    )
    for panel in figure.axes:
        panel.set_xlim(-0.03, 1.03)
    return figure


def reward_against(rows: list[Row], column: str) -> Figure:
    game, series = _game(rows, apart_from=column), _agent_looks(rows)
    groups = split(_game_first(rows, game), lambda row: f"{row['reward']}: {game(row)}")
    groups = {title: own for title, own in groups.items() if len(split(own, column)) > 1} or groups
    figure, axes = drawing.panels(list(groups), (3.6, 2.9), _columns(rows))
    for panel, own in zip(axes, groups.values(), strict=True):
        for agent, line in split(sorted(own, key=lambda row: row[column]), _agent).items():
            x, y = [row[column] for row in line], [row["mean_reward"] for row in line]
            panel.errorbar(x, y, drawing.margins(line, "mean_reward"), **series[agent])
        panel.set(xlabel=column, ylabel="mean reward", xticks=sorted(split(own, column)))
    drawing.legend(figure, series)
    return figure


def reward_by_meals(rows: list[Row]) -> Figure:
    series: dict[str, Look] = {
        name: look | {"linestyle": "none"} for name, look in _agent_looks(rows).items()
    }
    rewards = {"paper": "paper_reward", "welfare": "welfare"}
    figure, axes = drawing.panels([f"{name}: one mark for each game" for name in rewards], (3.6, 3.1))
    for panel, column in zip(axes, rewards.values(), strict=True):
        for agent, own in split(rows, _agent).items():
            meals = [row["meals"] / row["philosophers"] for row in own]
            panel.plot(meals, [row[column] for row in own], **series[agent])
        panel.set(xlabel="meals for each seat", ylabel="mean reward")
    drawing.legend(figure, series)
    return figure


def cross_play(rows: list[Row]) -> Figure:
    figure = drawing.heat_panels(split(rows, _game(rows)), "host", "guest", "welfare")
    for panel in figure.axes:
        panel.set(xlabel="guest", ylabel="host")
    return figure


def distributions(rows: list[Row]) -> Figure:
    """With the fewest philosophers."""
    rows = split(rows, "philosophers")[min(split(rows, "philosophers"))]
    game, names = _game(rows, apart_from="philosophers"), list(split(rows, _agent))
    groups = split(_game_first(rows, game), lambda r: f"{r['reward']}: {r['philosophers']} seats, {game(r)}")
    figure, axes = drawing.panels(list(groups), (3.2, 0.7 + 0.24 * len(names)), _columns(rows), sharey=True)
    for panel, own in zip(axes, groups.values(), strict=True):
        places = [names.index(_agent(row)) for row in own]
        low, first, median, third, high = (
            [row[key] for row in own]
            for key in ("lowest", "lower_quartile", "median", "upper_quartile", "highest")
        )
        panel.hlines(places, low, high, color=GREY, linewidth=1)
        panel.hlines(places, first, third, color=BLUE, linewidth=7)
        panel.plot(median, places, "|", color=INK, markersize=11, markeredgewidth=1.6)
        drawing.ranks(panel, names)
        panel.set_xlabel("reward of one episode")
    return figure
