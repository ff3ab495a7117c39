"""The dining study's agents, and the records and context that its shared SQL reads for them."""

from collections.abc import Collection, Sequence

from fullgroup.analysis.declarations.table import Needs, Rows, pick
from fullgroup.config.dining import BUILT_IN_REWARDS, REFERENCE_AGENTS, Dining
from fullgroup.store.pack import Record


class DiningStudy:
    def __init__(self, dining: Dining, records: Sequence[Record]) -> None:
        self.dining, self.records, self.trained = dining, records, sorted(dining.arms)
        self.bases = sorted({str(arm.model) for arm in dining.arms.values()})
        self.everyone = [*REFERENCE_AGENTS, *sorted({*self.bases, *dining.untrained}), *self.trained]

    def played(self, agents: Collection[str], own_rewards: bool = True, **context: Rows) -> Needs:
        """What `sql/shared/played.sql` needs for these agents."""
        read = pick(self.records, "episodes", split="test", agent=agents)
        read += pick(self.records, "checkpoints", arm=agents)
        return Needs(
            read + (pick(self.records, "episode_rewards", agent=agents) if own_rewards else []),
            {"agents": self.agent_rows(agents), **context},
            {
                "rewards": [
                    self.dining.reward.used(reward).model_dump(exclude_unset=True)
                    for reward in BUILT_IN_REWARDS
                ]
            },
            optional=("checkpoints",),
            constant=self._constant(),
        )

    def agent_rows(self, names: Collection[str]) -> Rows:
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
