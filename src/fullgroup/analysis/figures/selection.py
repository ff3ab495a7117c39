"""Figures of the tool-selection study."""

from matplotlib.figure import Figure

from fullgroup.analysis.figures import drawing
from fullgroup.analysis.figures.drawing import BLUE, GREY, INK, labeller, looks, split
from fullgroup.store.records import Row


def accuracy(rows: list[Row]) -> Figure:
    """Under the training reasoner, which the table lists first."""
    rows = [row for row in rows if row["reasoner"] == rows[0]["reasoner"]]
    groups = split(rows, lambda row: f"{row['suite']}, answered by {row['reasoner']}")
    return drawing.kind_panels(groups, rows, "accuracy", "accuracy", sharex=True)


def transfer(rows: list[Row]) -> Figure:
    series = looks(row["reasoner"] for row in rows)
    figure, axes = drawing.dot_panels(
        split(rows, "suite"),
        labeller(rows, "method"),
        "difference",
        "accuracy gained",
        lambda row: series[row["reasoner"]],
    )
    for panel in axes:
        panel.axvline(0, color=INK, linewidth=0.8)
    drawing.legend(figure, series)
    return figure


def differences(rows: list[Row]) -> Figure:
    def label(row: Row) -> str:
        size = f"{row['tools_in_library']} tools: " if "tools_in_library" in row else ""
        return f"{size}{row['method']} − {row['against']}"

    figure, axes = drawing.dot_panels(
        split(rows, "suite"), label, "difference", "difference in accuracy", lambda _: {"color": BLUE}
    )
    for panel in axes:
        panel.axvline(0, color=INK, linewidth=0.8)
    return figure


def coverage(rows: list[Row]) -> Figure:
    groups = split(rows, "suite")
    figure, axes = drawing.panels(list(groups), (3.0, 2.8))
    for panel, own in zip(axes, groups.values(), strict=True):
        draws = [row["k"] for row in own]
        values = [row["accuracy"] for row in own]
        panel.errorbar(draws, values, drawing.margins(own, "accuracy"), color=BLUE, marker="o")
        panel.set_xscale("log", base=2)
        panel.set_xticks(sorted(set(draws)), map(str, sorted(set(draws))))
        panel.minorticks_off()
        panel.set(xlabel="subsets seen for each question (k)", ylabel="accuracy")
    return figure


def dead_groups(rows: list[Row]) -> Figure:
    groups = split(rows, lambda row: f"{row['suite']}, {row['reward']} reward")
    series = looks(row["method"] for row in rows if row["method"] != "uniform policy")
    series = {"uniform policy": {"color": GREY, "linestyle": "--"}} | series
    figure, axes = drawing.panels(list(groups), (3.4, 2.7), columns=2, sharey=True)
    for panel, own in zip(axes, groups.values(), strict=True):
        for method, line in split(own, "method").items():
            panel.plot(
                [str(r["group_size"]) for r in line], [r["dead_groups"] for r in line], **series[method]
            )
        panel.set(xlabel="group size (G)", ylabel="share of groups that are dead", ylim=(-0.03, 1.03))
    drawing.legend(figure, series)
    return figure


def routing(rows: list[Row]) -> Figure:
    """One decoding for each arm, with the suites' families one under another."""
    decoding = {row["method"]: row["decoding"] for row in reversed(rows)}
    family = labeller(rows, "family", "suite")
    shown = [{**row, "family": family(row)} for row in rows if row["decoding"] == decoding[row["method"]]]
    return drawing.heat_panels(
        split(shown, lambda r: f"{r['method']}, {r['decoding']}"), "family", "tool", "call_rate"
    )


def tools_alone(rows: list[Row]) -> Figure:
    chance = [
        {**row, "tool": "(chance)", "accuracy": row["chance"]}
        for row in rows
        if row["tool"] == rows[0]["tool"]
    ]
    return drawing.heat_panels(split([*rows, *chance], "suite"), "family", "tool", "accuracy")


def cost(rows: list[Row]) -> Figure:
    rows = split(rows, "library")["main"]
    groups, label = split(rows, "suite"), labeller(rows, "method", "decoding")
    series = looks(map(label, rows))
    figure, axes = drawing.panels(list(groups), (3.0, 3.0))
    for panel, own in zip(axes, groups.values(), strict=True):
        for row in own:
            panel.plot(row["input_tokens"], row["accuracy"], markersize=7, alpha=0.85, **series[label(row)])
        panel.set(xlabel="prompt tokens for each question", ylabel="accuracy")
    drawing.legend(figure, series, line=False)
    return figure


def library_size(rows: list[Row]) -> Figure:
    groups = split(rows, labeller(rows, "suite", "library"))
    names = {"oracle": "oracle", "best_fixed_on_test": "best fixed on test", "unchanged": "no subset matters"}
    series = looks(names.values())
    figure, axes = drawing.panels(list(groups), (3.0, 2.6), sharey=True)
    for panel, own in zip(axes, groups.values(), strict=True):
        for column, name in names.items():
            panel.plot([str(row["tools_kept"]) for row in own], [row[column] for row in own], **series[name])
        panel.set(xlabel="tools kept", ylabel="share of questions", ylim=(-0.03, 1.03))
    drawing.legend(figure, series)
    return figure
