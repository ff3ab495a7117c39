"""How training went, with a line for each seed."""

from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.lines import Line2D
from matplotlib.ticker import MaxNLocator

from fullgroup.analysis.figures import drawing
from fullgroup.analysis.figures.drawing import COLOURS, INK, Look, looks, split
from fullgroup.store.records import Row

_RING: Look = {"color": INK, "marker": "o", "markersize": 10, "markerfacecolor": "none", "linestyle": "none"}
_PEAK: Look = {"color": INK, "marker": "v", "markersize": 6, "linestyle": "none"}
_CURVES = {
    "training_reward": "reward",
    "entropy": "entropy",
    "dead_groups": "dead groups",
    "menu_mass": "mass on the menu",
}


def checkpoints(rows: list[Row]) -> Figure:
    arms, seeds = split(rows, "arm"), looks(f"seed {row['seed']}" for row in rows)
    figure, axes = drawing.panels(list(arms), (2.9, 2.3), sharey=True)
    for panel, own in zip(axes, arms.values(), strict=True):
        for seed, run in split(own, "seed").items():
            panel.plot([r["step"] for r in run], [r["dev_score"] for r in run], **seeds[f"seed {seed}"])
        for row in (row for row in own if row["selected"]):
            panel.plot(row["step"], row["dev_score"], **_RING)
        panel.set(xlabel="updates", ylabel="dev score")
        panel.margins(0.08)
        panel.xaxis.set_major_locator(MaxNLocator(5, integer=True))
    drawing.legend(figure, seeds | {"selected": _RING})
    return figure


def _logged(rows: list[Row]) -> list[str]:
    return [
        column for column in _CURVES if column != "menu_mass" or any(row[column] is not None for row in rows)
    ]


def _draw_run(panel: Axes, run: list[Row], column: str, look: Look, unit: int = 1) -> None:
    """`unit` is the number of updates that make 1 on the x-axis."""
    places, values = [row["step"] / unit for row in run], [row[column] for row in run]
    panel.plot(places, values, marker="." if len(run) < 20 else "", **look)
    if column == "training_reward":
        panel.plot(places[values.index(max(values))], max(values), zorder=3, **_PEAK)


def curves(rows: list[Row]) -> Figure:
    arms = split(rows, "arm")
    seeds = {
        name: {"color": look["color"]} for name, look in looks(f"seed {r['seed']}" for r in rows).items()
    }
    logged = _logged(rows)
    cells = [(arm, column) for arm in arms for column in logged]
    titles = [f"{arm}: {_CURVES[column]}" for arm, column in cells]
    figure, axes = drawing.panels(titles, (2.7, 1.8), len(logged))
    for panel, (arm, column) in zip(axes, cells, strict=True):
        runs = split((row for row in arms[arm] if row[column] is not None), "seed")
        for seed, run in runs.items():
            _draw_run(panel, run, column, seeds[f"seed {seed}"] | {"linewidth": 1})
        panel.set_xlabel("updates")
        panel.xaxis.set_major_locator(MaxNLocator(5, integer=True))
        if column in ("dead_groups", "menu_mass"):
            panel.set_ylim(-0.05, 1.05)
        if not runs:
            panel.set_axis_off()
            panel.text(
                0, 0.8, "does not apply to this objective", color=drawing.GREY, transform=panel.transAxes
            )
    drawing.legend(figure, seeds | {"peak of training reward": _PEAK})
    return figure


def task_curves(rows: list[Row]) -> Figure:
    """A task's arms share a row of panels, as far as the colours go. Runs of any length fill the width."""
    bands: list[tuple[str, list[str]]] = []
    for task, own in split(rows, "task").items():
        names = list(split(own, "arm"))
        bands += [(task, names[start : start + len(COLOURS)]) for start in range(0, len(names), len(COLOURS))]
    arms, logged = split(rows, "arm"), _logged(rows)
    titles = [f"{task}: {_CURVES[column]}" for task, _ in bands for column in logged]
    figure, axes = drawing.panels(titles, (3.1, 1.9), len(logged))
    remaining = iter(axes)
    for _, names in bands:
        for column, panel in zip(logged, remaining, strict=False):
            for name, colour in zip(names, COLOURS, strict=False):
                look: Look = {"color": colour, "linewidth": 0.7, "alpha": 0.8}
                for run in split((row for row in arms[name] if row[column] is not None), "seed").values():
                    _draw_run(panel, run, column, look, unit=run[-1]["step"])
            panel.set_xticks([0, 0.5, 1], ["0", "half", "all updates"])
            if column in ("dead_groups", "menu_mass"):
                panel.set(ylim=(-0.05, 1.05), yticks=[0, 0.5, 1])
        handles = [Line2D([], [], color=colour) for colour in COLOURS[: len(names)]]
        panel.legend(handles, names, loc="upper left", bbox_to_anchor=(1, 1), fontsize=8, labelspacing=0.3)
    drawing.legend(figure, {"peak of training reward": _PEAK})
    return figure
