"""The best single tool, and a fixed subset that is built greedily, within a budget of calls."""

from collections.abc import Callable, Sequence
from itertools import accumulate

import numpy as np

from fullgroup.randomness import derive_rng
from fullgroup.selection.on_demand.calls import Calls
from fullgroup.subsets import SubsetMenu

_TRIES_A_TOOL = 3
"""About how often the search tries each tool."""


def search_subsets(
    calls: Calls,
    menu: SubsetMenu,
    most_calls: int,
    costs: Sequence[float] | None = None,
    report: Callable[[], None] = lambda: None,
) -> tuple[int, int]:
    """Both, by accuracy on as many of the questions as the calls allow. Among equals, the cheaper tool.

    Lazily: a tool's last gain stands for its present one, and is measured again only when it leads.
    """
    order = derive_rng("baseline search").permutation(len(calls.speaking)).tolist()
    spent = accumulate(_price(calls.speaking[question].bit_count()) for question in order)
    questions = order[: max(1, sum(total <= most_calls for total in spent))]

    def wanted(subset: int) -> list[tuple[int, int]]:
        return [(question, subset) for question in questions]

    def right(subset: int) -> float:
        found = float(calls.marks(wanted(subset)).sum())
        report()
        return found

    chosen, score, prices = 0, right(0), costs or np.ones(menu.tools)
    gains = {tool: right(1 << tool) - score for tool in range(menu.tools)}

    def leader() -> int:
        return max(gains, key=lambda tool: (gains[tool], -prices[tool]))

    single, fresh = 1 << leader(), set(gains)
    while gains and chosen.bit_count() < menu.largest:
        grown = chosen | 1 << (tool := leader())
        if tool in fresh and gains[tool] <= 0:
            break
        if tool in fresh:
            chosen, score, fresh = grown, score + gains.pop(tool), set()
        elif calls.made + len(calls.missing(wanted(grown))) > most_calls:
            break
        else:
            gains[tool] = right(grown) - score
            fresh.add(tool)
    return single, chosen


def _price(speaking: int) -> int:
    return min(1 + _TRIES_A_TOOL * speaking, 1 << speaking)
