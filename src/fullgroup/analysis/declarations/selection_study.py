"""The tool-selection study's methods, and the records and context that its shared SQL reads for them."""

from collections.abc import Iterable, Sequence
from typing import TypedDict

from fullgroup.analysis.declarations.selector_arms import Arms
from fullgroup.analysis.declarations.table import ContextRows, Needs, Pair, numbered, pick
from fullgroup.config.selection import CEILINGS, MAIN, Selection, method_name
from fullgroup.store.pack import Record


class Method(TypedDict):
    method: str
    library: str
    role: str
    kind: str


class SelectionStudy:
    def __init__(self, selection: Selection, records: Sequence[Record]) -> None:
        self.selection, self.records, self.arms = selection, records, Arms(selection)
        self.trained = [name for name, arm in self.arms.all.items() if arm.learns]
        self.tools = [
            {"library": library, "bit": bit, "tool": tool, "cost": selection.tools.cost(tool)}
            | {"enumerated_tools": selection.menu(library).largest * selection.has_table(library)}
            for library, tools in sorted(selection.all_libraries().items())
            for bit, tool in enumerate(tools)
        ]
        self.tabled = [name for name in selection.all_libraries() if selection.has_table(name)]
        self._is_fitted = any(record.tags.get("tfidf") for record in records)
        self.methods: dict[str, Method] = {}
        for library in [MAIN, *sorted(selection.libraries)]:
            members = [(method_name(role, library), role, "baseline") for role in self.baselines(library)]
            members += [(name, "arm", "arm") for name in self.arms.having(library=library)]
            members += [
                (method_name(role, library), role, "ceiling") for role in CEILINGS * (library in self.tabled)
            ]
            for name, role, kind in members:
                self.methods[name] = {"method": name, "library": library, "role": role, "kind": kind}
        self.without_variants = [name for name in self.methods if self.arms.leader_of.get(name, name) == name]

    def baselines(self, library: str) -> list[str]:
        """A pack of an earlier release has no `tfidf`."""
        return [role for role in self.selection.baselines(library) if role != "tfidf" or self._is_fitted]

    def library_size(self, library: str) -> int:
        return len(self.selection.all_libraries()[library])

    def rewards_used(self, name: str) -> int:
        """Rewards that one update reads for each question."""
        arm = self.arms.all[name]
        subsets = self.selection.menu(arm.library).size
        return {"grpo": arm.group_size, "k_subset": min(arm.k, subsets)}.get(arm.objective, subsets)

    def outcomes(self, **wanted: object) -> list[Record]:
        usual = {"reasoner": self.selection.reasoner, "split": "test", "evidence": "real"}
        return pick(self.records, "outcomes", **usual | wanted)

    def choices(self, names: Iterable[str]) -> list[Record]:
        rows = [self.methods[name] for name in names]
        arms = {row["method"] for row in rows if row["kind"] == "arm"}
        baselines = {(row["library"], row["role"] == "tfidf") for row in rows if row["kind"] == "baseline"}
        return [
            record
            for record in pick(self.records, "choices", split="test")
            if (
                (record.tags["library"], "tfidf" in record.tags) in baselines
                if record.tags.get("baselines")
                else record.tags["arm"] in arms
            )
        ]

    def method_rows(self, names: Iterable[str]) -> ContextRows:
        wanted = set(names)
        shown = [row for name, row in self.methods.items() if name in wanted]
        return [{**row, "place": place} for place, row in enumerate(shown)]

    def scored(
        self, names: Iterable[str], every_reasoner: bool = False, **context: ContextRows
    ) -> Needs | None:
        """What `sql/shared/answers.sql` needs for these methods."""
        if not (methods := set(names)):
            return None
        trainer = self.selection.reasoner
        asked = sorted(self.selection.reasoners) if every_reasoner else [trainer]
        reasoners = [
            {"reasoner": name, "is_trainer": name == trainer, "is_full": self.selection.has_full_table(name)}
            for name in asked
        ]
        outcomes = self.outcomes(reasoner=asked, library={self.methods[name]["library"] for name in methods})
        context = {"methods": self.method_rows(methods), "reasoners": reasoners, **context}
        return Needs(self.choices(methods) + outcomes, context)

    def compared(self, pairs: Sequence[Pair], every_reasoner: bool = False) -> Needs | None:
        return self.scored(sides(pairs), every_reasoner, pairs=numbered(pairs))

    def calls(self, names: Iterable[str]) -> Needs:
        """What `sql/shared/calls_made.sql` needs for these arms."""
        arms = {name: self.arms.all[name] for name in sorted(names) if self.arms.has_one_budget(name)}
        budgets = [
            {
                "method": name,
                "library": arm.library,
                "tools_in_library": self.library_size(arm.library),
                "question_limit": arm.train_questions,
                "batch_size": arm.batch_size,
                # SFT and DPO need every outcome before their first update.
                "rewards_per_question": None if arm.objective in ("sft", "dpo") else self.rewards_used(name),
            }
            for name, arm in arms.items()
        ]
        outcomes = self.outcomes(split="train", library={arm.library for arm in arms.values()})
        return Needs(outcomes + pick(self.records, "checkpoints", arm=arms), {"budgets": budgets})


def sides(pairs: Sequence[Pair]) -> set[str]:
    return {name for pair in pairs for name in (pair["method"], pair["against"])}
