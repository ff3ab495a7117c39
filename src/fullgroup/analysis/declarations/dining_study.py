"""The dining study's agents, and the records and context that its shared SQL reads for them."""

from collections.abc import Collection, Sequence

from fullgroup.analysis.declarations.table import ContextRows, Needs, pick
from fullgroup.config.dining import BUILT_IN_REWARDS, REFERENCE_AGENTS, Dining
from fullgroup.store.pack import Record


class DiningStudy:
    def __init__(self, dining: Dining, records: Sequence[Record]) -> None:
        self.dining, self.records, self.trained = dining, records, sorted(dining.arms)
        self.bases = sorted({str(arm.model) for arm in dining.arms.values()})
        self.everyone = [*REFERENCE_AGENTS, *sorted({*self.bases, *dining.untrained}), *self.trained]

    def played(self, agents: Collection[str], own_rewards: bool = True, **context: ContextRows) -> Needs:
        """What `sql/shared/played.sql` needs for these agents."""
        read = pick(self.records, "episodes", split="test", agent=agents)
        read += pick(self.records, "checkpoints", arm=agents)
        read += pick(self.records, "episode_rewards", agent=agents) if own_rewards else []
        rewards = [self.dining.reward.used(name).model_dump(exclude_unset=True) for name in BUILT_IN_REWARDS]
        context = {"agents": self.agent_rows(agents), **context}
        return Needs(read, context, {"rewards": rewards}, ("checkpoints",), self._constant())

    def agent_rows(self, names: Collection[str]) -> ContextRows:
        rows = []
        for place, name in enumerate(names):
            arm = self.dining.arms.get(name)
            trained = {"base": arm.model if arm else None, "tests_peak": bool(arm and arm.evaluation.peak)}
            rows.append({"agent": name, "place": place, **trained})
        return rows

    def _constant(self) -> tuple[str, ...]:
        dining = self.dining
        evaluations = [*(arm.evaluation for arm in dining.arms.values()), *dining.untrained.values()]
        games = [own.games(mode) for own in evaluations or [dining.evaluation] for mode in own.modes]
        keys = ("philosophers", "rounds")
        return tuple(key for key in keys if all(len(getattr(game, key)) == 1 for game in games))
