"""The few kinds of panel that all figures are made of."""

from collections.abc import Callable, Iterable, Mapping, Sequence
from math import ceil
from typing import Any

from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.lines import Line2D

from fullgroup.store.records import Row

Look = dict[str, Any]

# Okabe and Ito's colours, which most colour-blind readers can tell apart.
BLUE, VERMILION, GREEN, PINK, ORANGE, SKY = "#0072B2", "#D55E00", "#009E73", "#CC79A7", "#E69F00", "#56B4E9"
GREY, INK = "#7A7F87", "#22262B"
KIND_COLOURS = {"baseline": GREY, "arm": BLUE, "ceiling": ORANGE}
STYLE: dict[Any, Any] = {
    "font.size": 9,
    "axes.titlesize": 9,
    "axes.titlelocation": "left",
    "axes.spines.top": False,
    "axes.spines.right": False,
    "axes.edgecolor": GREY,
    "axes.grid": True,
    "axes.axisbelow": True,
    "grid.color": "#E8EAED",
    "legend.frameon": False,
    "lines.linewidth": 1.4,
    "lines.markersize": 4.5,
    "text.parse_math": False,
    "pdf.fonttype": 42,
}
COLOURS = (BLUE, VERMILION, GREEN, PINK, ORANGE, SKY, INK)
_MARKERS = "osD^vPX<>*h"


def split(rows: Iterable[Row], key: str | Callable[[Row], Any]) -> dict[Any, list[Row]]:
    """Rows by a column's value, or by a function's, in order of first appearance."""
    groups: dict[Any, list[Row]] = {}
    for row in rows:
        groups.setdefault(row[key] if isinstance(key, str) else key(row), []).append(row)
    return groups


def labeller(rows: list[Row], first: str, *others: str) -> Callable[[Row], str]:
    """Names a row by `first`, and by those of `others` that tell rows with the same `first` apart."""
    telling = {
        name: [key for key in others if len({row[key] for row in group}) > 1]
        for name, group in split(rows, first).items()
    }
    return lambda row: ", ".join(str(row[key]) for key in (first, *telling[row[first]]))


def panels(
    titles: Sequence[str], size: tuple[float, float], columns: int = 3, **sharing: Any
) -> tuple[Figure, list[Axes]]:
    columns = max(1, min(columns, len(titles)))
    lines = max(1, ceil(len(titles) / columns))
    width = max(6.4, 1.2 + size[0] * columns)
    figure = Figure(figsize=(width, 0.7 + size[1] * lines), layout="constrained")
    axes = list(figure.subplots(lines, columns, squeeze=False, **sharing).flat)
    for unused in axes[len(titles) :]:
        unused.set_visible(False)
    for panel, title in zip(axes, titles, strict=False):
        panel.set_title(title)
        panel.tick_params(labelbottom=True)
    return figure, axes[: len(titles)]


def looks(names: Iterable[Any]) -> dict[Any, Look]:
    """A colour and a marker for each series."""
    return {
        name: {"color": COLOURS[index % len(COLOURS)], "marker": _MARKERS[index % len(_MARKERS)]}
        for index, name in enumerate(dict.fromkeys(names))
    }


def legend(figure: Figure, series: Mapping[Any, Mapping[str, Any]], line: bool = True) -> None:
    handles = [Line2D([], [], **{"linestyle": "-" if line else "none", **look}) for look in series.values()]
    labels = [str(name) for name in series]
    width, height = figure.get_size_inches()
    columns = max(1, min(len(labels), int(width / (0.7 + 0.07 * max(map(len, labels), default=0)))))
    figure.set_size_inches(width, height + 0.2 * ceil(len(labels) / columns))
    figure.legend(handles, labels, loc="outside lower center", ncols=columns)


def margins(rows: list[Row], value: str, interval: str = "ci") -> list[list[float]]:
    """How far each interval reaches below and above its value."""
    return [
        [
            0.0 if row[f"{interval}_{end}"] is None else abs(row[f"{interval}_{end}"] - row[value])
            for row in rows
        ]
        for end in ("low", "high")
    ]


def ranks(axes: Axes, labels: Sequence[str]) -> None:
    """Names down the side, from the top."""
    axes.set_yticks(range(len(labels)), labels)
    axes.set_ylim(len(labels) - 0.5, -0.5)
    axes.tick_params(axis="y", length=0)


def dot_panels(
    groups: Mapping[str, list[Row]],
    label: Callable[[Row], str],
    value: str,
    axis_label: str,
    look: Callable[[Row], Mapping[str, Any]],
    interval: str = "ci",
    columns: int = 3,
    sharex: bool = True,
) -> tuple[Figure, list[Axes]]:
    """One line for each label, with a dot and its interval for each of that label's rows."""
    names = list(split((row for rows in groups.values() for row in rows), label))
    crowd = max((len(line) for rows in groups.values() for line in split(rows, label).values()), default=1)
    size = (3.0, 0.7 + len(names) * (0.15 + 0.07 * crowd))
    figure, axes = panels(list(groups), size, columns, sharex=sharex, sharey=True)
    for panel, rows in zip(axes, groups.values(), strict=True):
        for name, line in split(rows, label).items():
            for index, row in enumerate(line):
                y = names.index(name) + (index - (len(line) - 1) / 2) * 0.75 / crowd
                if row[f"{interval}_low"] is not None:
                    ends = [row[f"{interval}_low"], row[f"{interval}_high"]]
                    panel.plot(ends, [y, y], color=look(row)["color"])
                panel.plot(row[value], y, **{"marker": "o", **look(row)})
        ranks(panel, names)
        panel.set_xlabel(axis_label)
    return figure, axes


def heat_panels(groups: Mapping[str, list[Row]], down: str, across: str, value: str) -> Figure:
    """Rates from 0 to 1, each written in its cell."""
    tallest = max((len(split(rows, down)) for rows in groups.values()), default=1)
    widest = max((len(split(rows, across)) for rows in groups.values()), default=1)
    figure, axes = panels(list(groups), (1.3 + 0.55 * widest, 1.1 + 0.27 * tallest))
    for panel, rows in zip(axes, groups.values(), strict=True):
        lines, columns = list(split(rows, down)), list(split(rows, across))
        grid = [[float("nan")] * len(columns) for _ in lines]
        for row in rows:
            y, x = lines.index(row[down]), columns.index(row[across])
            grid[y][x] = row[value]
            ink = "white" if row[value] > 0.6 else INK
            panel.text(x, y, f"{row[value]:.2f}", ha="center", va="center", color=ink, in_layout=False)
        edges = [[index - 0.5 for index in range(len(side) + 1)] for side in (columns, lines)]
        panel.grid(False)
        panel.pcolormesh(*edges, grid, cmap="Blues", vmin=0, vmax=1, edgecolors="white")
        ranks(panel, lines)
        panel.set_xticks(range(len(columns)), columns, rotation=30, ha="right")
        panel.spines[:].set_visible(False)
    return figure


def kind_panels(
    groups: Mapping[str, list[Row]], rows: list[Row], value: str, axis_label: str, sharex: bool
) -> Figure:
    """A dot for each method, coloured as a baseline, an arm or a ceiling."""
    kinds = {kind: {"color": KIND_COLOURS[kind], "marker": "o"} for kind in split(rows, "kind")}
    label = labeller(rows, "method", "decoding")
    figure, _ = dot_panels(groups, label, value, axis_label, lambda row: kinds[row["kind"]], sharex=sharex)
    legend(figure, kinds)
    return figure
