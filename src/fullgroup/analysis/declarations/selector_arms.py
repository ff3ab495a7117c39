"""Which selector arms to compare, judged by their settings and never by their names."""

from collections import defaultdict

from fullgroup.analysis.declarations.table import Pair, has_one_budget
from fullgroup.config.selection import Selection, SelectorArm


class Arms:
    def __init__(self, selection: Selection) -> None:
        self._selection = selection
        self.all = dict(sorted(selection.arms.items()))
        self._settings = {name: self._effective(arm) for name, arm in self.all.items()}
        kinds: dict[tuple[str, ...], list[str]] = defaultdict(list)
        for name, arm in self.all.items():
            way = "head" if arm.is_head else arm.mode if arm.objective == "grpo" else ""
            kinds[arm.library, arm.objective, way, arm.outcomes].append(name)
        self.leader_of = {name: self._central(names) for names in kinds.values() for name in names}
        """For each arm, the one that stands for its library and objective, of which the rest are variants."""
        self.leaders = [name for name in self.all if self.leader_of[name] == name]

    def _effective(self, arm: SelectorArm) -> dict[str, object]:
        reward = self._selection.reward_of(arm)
        weight = "parsimony" if reward["name"] == "parsimony" else "format"
        rewarded = {"reward": reward["name"], weight: reward["weight"]} if arm.learns else {}
        used = (
            arm.used()
            | rewarded
            | arm.pick("outcomes", "most_calls")
            | arm.pick("model", "tool_names", "replies", "bases", "policy", "stay_on_menu", "start_from")
        )
        return used | {
            key: " or ".join(map(_show, values)) for key, values in arm.grid.items() if key in used
        }

    def _central(self, names: list[str]) -> str:
        """The arm that differs least from the others; in a tie, least from `selection.training`."""
        defaults = self._effective(self._selection.training)

        def remoteness(name: str) -> tuple[int, int]:
            from_others = sum(len(self._differing(name, self._settings[other])) for other in names)
            return from_others, len(self._differing(name, defaults))

        return min(names, key=remoteness)

    def _differing(self, name: str, other: dict[str, object]) -> list[str]:
        """Of the settings that both use, with `steps` and `epochs` as two ways to give one."""
        own = self._settings[name]
        keys = own.keys() & other.keys() | ({"steps", "epochs"} & (own.keys() | other.keys()))
        return sorted(key for key in keys if own.get(key) != other.get(key))

    def having(self, among: list[str] | None = None, **settings: object) -> list[str]:
        names = list(self.all) if among is None else among
        return [n for n in names if all(getattr(self.all[n], key) == v for key, v in settings.items())]

    def has_one_budget(self, name: str) -> bool:
        return has_one_budget(self.all[name]) and not self.all[name].is_on_demand

    def leaders_first(self, names: list[str]) -> list[str]:
        """So that they win a tie."""
        return sorted(names, key=lambda name: name not in self.leaders)

    def nearest(self, name: str, among: list[str]) -> str:
        return min(among, key=lambda other: len(self._differing(name, self._settings[other])))

    def change(self, name: str, against: str, apart_from: tuple[str, ...] = ()) -> str:
        own, other = self._settings[name], self._settings[against]
        keys = [key for key in self._differing(name, other) if key not in apart_from]
        return "; ".join(f"{key} {_show(own.get(key))} ({_show(other.get(key))})" for key in keys)

    def decoding(self, name: str, preferred: str | None = None) -> str:
        """A baseline's is `argmax`."""
        offered: list[str] = [*self.all[name].decoding] if name in self.all else ["argmax"]
        return preferred if preferred is not None and preferred in offered else offered[0]

    def pair(self, name: str, against: str, decoding: str | None = None) -> Pair:
        """A comparison, in a decoding that both have if there is one."""
        shared = [
            own
            for own in ("free", "argmax")
            if own == self.decoding(name, own) == self.decoding(against, own)
        ]
        decoding = decoding or (shared[0] if len(shared) == 1 else self.decoding(name))
        theirs = self.decoding(against, decoding)
        return Pair(method=name, decoding=decoding, against=against, against_decoding=theirs)


def _show(value: object) -> str:
    return "unset" if value is None else f"{value:g}" if isinstance(value, float) else str(value)
