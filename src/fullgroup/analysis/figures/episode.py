"""One episode for each agent: seats against turns."""

from matplotlib.colors import to_rgb
from matplotlib.figure import Figure

from fullgroup.analysis.figures import drawing
from fullgroup.analysis.figures.drawing import GREEN, GREY, INK, ORANGE, SKY, Look, labeller, split
from fullgroup.store.records import Row

_HOLDS = {"nothing": "#F1F3F5", "left": SKY, "right": ORANGE, "both": GREEN}
_NAMES = {"nothing": "holds nothing", "left": "left fork", "right": "right fork", "both": "both: eats"}
_LETTERS = {"left": "L", "right": "R", "release": "↓", "wait": "w", "no call": "·"}
_LETTER_LOOK: Look = {"ha": "center", "va": "center", "size": 7, "color": INK, "in_layout": False}
_MOST_LETTERED = 30


def episodes(rows: list[Row]) -> Figure:
    groups = split(rows, labeller(rows, "agent", "mode"))
    rounds, seats = max(row["round"] for row in rows), max(row["seat"] for row in rows) + 1
    figure, axes = drawing.panels(list(groups), (2.9, 0.85 + min(4, 0.22 * seats)))
    for panel, (name, turns) in zip(axes, groups.items(), strict=True):
        grid = [[(1.0, 1.0, 1.0)] * rounds for _ in split(turns, "seat")]
        for turn in turns:
            grid[turn["seat"]][turn["round"] - 1] = to_rgb(_HOLDS[turn["holds"]])
            if max(rounds, seats) <= _MOST_LETTERED:
                letter = _LETTERS[turn["action"]]
                panel.text(turn["round"], turn["seat"], letter, **_LETTER_LOOK)
        panel.grid(False)
        edges = [r + 0.5 for r in range(rounds + 1)], [seat - 0.5 for seat in range(len(grid) + 1)]
        panel.pcolormesh(*edges, grid, edgecolors="white", linewidth=0.6)
        last = [turn["holds"] for turn in turns if turn["round"] == turns[-1]["round"]]
        ending = ", deadlock" if set(last) <= {"left", "right"} else ""
        meals = sum(turn["holds"] == "both" for turn in turns)
        panel.set_title(f"{name}: {meals} meal{'' if meals == 1 else 's'}{ending}")
        panel.set(xlabel="round", ylabel="seat", ylim=(len(grid) - 0.5, -0.5))
        panel.locator_params(integer=True)
        panel.spines[:].set_visible(False)
    key = {_NAMES[held]: {"color": colour, "marker": "s", "markersize": 9} for held, colour in _HOLDS.items()}
    letters = "   ".join(f"{letter} {action}" for action, letter in _LETTERS.items())
    drawing.legend(figure, key, line=False)
    figure.text(0.995, 0.995, f"action:   {letters}", ha="right", va="top", color=GREY)
    return figure
