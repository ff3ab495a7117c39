"""The figure of users' own tasks."""

from matplotlib.figure import Figure

from fullgroup.analysis.figures import drawing
from fullgroup.analysis.figures.drawing import KIND_COLOURS, Rows, labeller, split


def rewards(rows: Rows) -> Figure:
    ordered = sorted(rows, key=lambda row: list(KIND_COLOURS).index(row["kind"]))
    figure, _ = drawing.dot_panels(
        split(ordered, "task"),
        labeller(rows, "method", "decoding"),
        "mean_reward",
        "mean reward",
        lambda row: {"color": KIND_COLOURS[row["kind"]]},
        sharex=False,
    )
    drawing.legend(
        figure, {kind: {"color": KIND_COLOURS[kind], "marker": "o"} for kind in split(rows, "kind")}
    )
    return figure
