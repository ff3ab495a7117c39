"""How good a policy's choices are: on a study's test prompts, or on a new file. Imports no torch."""

from collections import Counter
from collections.abc import Mapping, Sequence
from typing import Any, NamedTuple

from fullgroup.policies.calibration import calibration_error, right_entries
from fullgroup.store.records import Row
from fullgroup.tasks.label_sets import Labels

_MOST_LISTED = 10


class Choice(NamedTuple):
    menu: Row
    """With `question_id`, `prompt`, `candidates` and `rewards`; and `labels` where a file names them."""
    entry: int
    probability: float | None

    @property
    def text(self) -> str:
        return self.menu["candidates"][self.entry]

    @property
    def reward(self) -> float:
        return self.menu["rewards"][self.entry]

    @property
    def best(self) -> str:
        """Its own where that is among the best. A new file's label may be none of the menu."""
        if self.menu.get("unknown"):
            return self.menu["unknown"]
        top = max(self.menu["rewards"])
        return self.text if self.reward == top else self.menu["candidates"][self.menu["rewards"].index(top)]


def miscalibration(choices: Sequence[Choice]) -> float | None:
    """None unless one entry is right."""
    judged = [choice for choice in choices if choice.probability is not None]
    known = [choice.menu["rewards"] for choice in judged if not choice.menu.get("unknown")]
    if not known or not right_entries(known):
        return None
    return calibration_error([c.probability or 0.0 for c in judged], [c.text == c.best for c in judged])


def by_label(choices: Sequence[Choice], sets: Mapping[str, Labels]) -> Row:
    """Each label's precision and recall, and the commonest confusions, where menus share their entries.

    `sets` has the labels of each entry that is a set of them.
    """
    menus = [choice.menu["candidates"] for choice in choices]
    texts = set().union(*{id(menu): menu for menu in menus}.values())
    if _is_log(choices) or sum(map(len, menus)) < min(3, len(menus)) * len(texts):
        return {"labels": [], "confusions": []}
    wanted, chosen, hits = Counter[str](), Counter[str](), Counter[str]()
    confusions = Counter[tuple[str, str]]()
    for choice in choices:
        own, best = sets.get(choice.text, {choice.text}), choice.best
        right = choice.menu["labels"] if choice.menu.get("unknown") else sets.get(best, {best})
        wanted.update(right), chosen.update(own), hits.update(own & right)
        if own != right:  # of sets: a label that was missed, against one that was chosen in its place
            missed, added = sorted(right - own) or ["(nothing)"], sorted(own - right) or ["(nothing)"]
            confusions.update((one, other) for one in missed for other in added)
    return {
        "labels": [
            {"label": label, "prompts": wanted[label]}
            | {"precision": _share(hits[label], chosen[label]), "recall": _share(hits[label], wanted[label])}
            for label in sorted(wanted | chosen)
        ],
        "confusions": [
            {"right": right, "chosen": own, "prompts": count}
            for (right, own), count in sorted(confusions.items(), key=lambda one: (-one[1], one[0]))
        ][:_MOST_LISTED],
    }


def worst_mistakes(choices: Sequence[Choice]) -> list[Row]:
    """Those that lose most, and among equals those of which it was surest."""

    def loss(choice: Choice) -> tuple[float, float]:
        top = 1.0 if choice.menu.get("unknown") else max(choice.menu["rewards"])
        return top - choice.reward, choice.probability or 0.0

    wrong = [] if _is_log(choices) else [choice for choice in choices if choice.text != choice.best]
    return [
        {"where": choice.menu.get("where"), "prompt": _last_text(choice.menu["prompt"])}
        | {"right": choice.best, "chosen": choice.text, "probability": choice.probability}
        for choice in sorted(wrong, key=loss, reverse=True)[:_MOST_LISTED]
    ]


def _is_log(choices: Sequence[Choice]) -> bool:
    return bool(choices[0].menu.get("propensities"))


def _share(part: int, whole: int) -> float | None:
    return part / whole if whole else None


def _last_text(prompt: Any) -> str:
    return prompt if isinstance(prompt, str) else str(prompt[-1].get("content") or "")
