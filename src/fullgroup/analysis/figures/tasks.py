"""The figures of users' own tasks."""

from matplotlib.figure import Figure

from fullgroup.analysis.figures import drawing
from fullgroup.analysis.figures.drawing import GREY, INK, KIND_COLOURS, Look, labeller, looks, split
from fullgroup.store.records import Row

_NAME_LOOK: Look = {"textcoords": "offset points", "size": 7, "color": GREY, "in_layout": False}
_MOST_NAMED = 20


def rewards(rows: list[Row]) -> Figure:
    rows = [row for row in rows if row["mean_reward"] is not None]
    ordered = sorted(rows, key=lambda row: list(KIND_COLOURS).index(row["kind"]))
    return drawing.kind_panels(split(ordered, "task"), rows, "mean_reward", "mean reward", sharex=False)


def menu_size(rows: list[Row]) -> Figure:
    """A row of panels for each data set, with a line for each title that it has at several sizes."""
    every = list(split(rows, lambda row: (row["data_set"], row["comparison"])).values())
    lines = [own for own in every if len(split(own, "menu_size")) > 1] or every
    sets = split((row for own in lines for row in own), "data_set")
    series = looks(own[0]["comparison"] for own in lines)
    names = [max(own, key=lambda row: row["menu_size"])["task"] for own in sets.values()]
    titles = [f"up to {name}: {what}" for name in names for what in ("lead", "the other arm's dead groups")]
    figure, axes = drawing.panels(titles, (3.8, 2.6), 2)
    for lead, dead, found in zip(axes[::2], axes[1::2], sets.values(), strict=True):
        titled, sizes = split(found, "comparison"), sorted(split(found, "menu_size"))
        for place, (title, own) in enumerate(titled.items()):
            x = [row["menu_size"] * 1.07 ** (place - (len(titled) - 1) / 2) for row in own]  # side by side
            gaps = [row["difference"] for row in own]
            lead.errorbar(x, gaps, drawing.margins(own, "difference"), elinewidth=0.8, **series[title])
            dead.plot(x, [row["against_dead_groups"] for row in own], **series[title])
        lead.axhline(0, color=INK, linewidth=0.8)
        dead.set_ylim(0, 1)
        for panel in (lead, dead):
            panel.set_xscale("log", base=2)
            panel.set_xticks(sizes, [f"{size:.4g}" for size in sizes])
            panel.minorticks_off()
            panel.set_xlabel("candidates on the menu")
    drawing.legend(figure, series)
    return figure


def costs(rows: list[Row]) -> Figure:
    """A line for each method, through its weights. The fixed choices stand for `random` and `best_fixed`."""
    lines = [row for row in rows if row["kind"] != "fixed" and row["method"] not in ("random", "best_fixed")]
    name = labeller(rows, "method", "decoding")
    series = looks(map(name, lines))
    figure, axes = drawing.panels(list(split(rows, "task")), (6, 4), 2)
    for panel, (task, own) in zip(axes, split(rows, "task").items(), strict=True):
        fixed = [row for row in own if row["kind"] == "fixed"]
        panel.plot([row["cost"] for row in fixed], [row["quality"] for row in fixed], "x", color=GREY)
        middle = (min(row["cost"] for row in own) + max(row["cost"] for row in own)) / 2
        for row in fixed if len(fixed) <= _MOST_NAMED else ():
            text, at = row["method"].removeprefix("always ")[:40], (row["cost"], row["quality"])
            side, shift = ("right", -4) if row["cost"] > middle else ("left", 4)
            panel.annotate(text, at, (shift, -8), ha=side, **_NAME_LOOK)
        for method, line in split((row for row in lines if row["task"] == task), name).items():
            x, y = [row["cost"] for row in line], [row["quality"] for row in line]
            panel.errorbar(x, y, drawing.margins(line, "quality"), elinewidth=0.6, **series[method])
        panel.margins(x=0.15)
        panel.set(xlabel="mean cost", ylabel="quality")
    drawing.legend(figure, series | {"a fixed choice": {"color": GREY, "marker": "x", "linestyle": "none"}})
    return figure
