"""The `selection` section."""

from collections.abc import Callable
from math import ceil
from typing import Annotated, Any, Literal, Self

from pydantic import AfterValidator, Field, NonNegativeFloat, NonNegativeInt, PositiveInt, model_validator

from fullgroup.config.base import Distinct, KeyProblem, Name, Section, require_known
from fullgroup.config.limits import MAX_ENUMERATED_TOOLS, MAX_MENU, MAX_TOOLS
from fullgroup.config.reasoners import Reasoner
from fullgroup.config.suites import Family, Suite
from fullgroup.config.tools import Tools
from fullgroup.config.training import ArmsSection, MenuTraining, asks_on_demand
from fullgroup.subsets import SubsetMenu

MAIN = "main"
BASELINES = ("no_tools", "random", "all_tools", "best_fixed", "best_per_family")
SEARCHED = ("no_tools", "all_tools", "best_single", "best_fixed")
"""The baselines of a library that has no outcome table."""
CEILINGS = ("best_fixed_on_test", "oracle")


def method_name(baseline: str, library: str) -> str:
    return baseline if library == MAIN else f"{baseline}@{library}"


def _within_tool_limit(tools: list[str]) -> list[str]:
    if len(tools) > MAX_TOOLS:
        raise ValueError(f"a library of {len(tools)} tools is too large; the limit is {MAX_TOOLS} tools")
    return tools


def _require_enumerable(path: str, menu: SubsetMenu) -> None:
    if menu.size <= (MAX_MENU if menu.most else 2**MAX_ENUMERATED_TOOLS):
        return
    fits = max(most for most in range(1, menu.tools) if SubsetMenu(menu.tools, most).size <= MAX_MENU)
    raise KeyProblem(
        path,
        f"{menu.tools} tools make {menu.size:,} subsets{f' of at most {menu.most}' * bool(menu.most)}, "
        f"each a reasoner call for every question; the limit is {MAX_ENUMERATED_TOOLS} tools, or "
        f"{MAX_MENU:,} subsets with `most_tools`. Set `selection.most_tools` to {fits} or less, or give "
        "each of its arms `outcomes: on_demand`",
    )


Library = Annotated[list[Name], Distinct, AfterValidator(_within_tool_limit), Field(min_length=1)]


_ON_DEMAND: dict[str, object] = {"policy": "head", "objective": "grpo"}


class Reward(Section):
    parsimony: NonNegativeFloat = 0.1
    """λ of the `parsimony` reward: what using fewer tools is worth."""
    format: float = Field(0.05, ge=0, le=1)
    """The share of the `differential` reward that is paid for a reply that parses."""


class SelectorArm(MenuTraining):
    reward: Literal["parsimony", "differential"] = "parsimony"
    """What a subset is worth."""
    parsimony: NonNegativeFloat | None = None
    """This arm's own λ, in place of `selection.reward.parsimony`."""
    library: Name = MAIN
    """`main`, or a key of `selection.libraries`."""
    tool_names: Literal["slots", "described"] = "slots"
    """Show the selector numbered slots, or the tools' names and descriptions."""
    replies: Literal["tagged", "bare"] = "tagged"
    """`<answer>0,3</answer>`, or `0,3`."""
    bases: NonNegativeInt | None = None
    """Bases of each sequence that the selector sees, from its centre; all if left out."""
    template: str | None = None
    """A Jinja2 file, in place of `resources/prompts/selector.j2`."""
    outcomes: Literal["table", "on_demand"] = "table"
    """Read rewards from the outcome table; or train a head that asks the reasoner about what it draws."""
    most_calls: PositiveInt | None = None
    """For `on_demand`: the distinct prompts that one run's training may ask. Usually 64 a question."""

    @model_validator(mode="before")
    @classmethod
    def _on_demand_has_its_own_defaults(cls, raw: Any) -> Any:
        return (
            _ON_DEMAND | {"learning_rate": 0.07, "entropy_bonus": 0.05} | raw if asks_on_demand(raw) else raw
        )

    @model_validator(mode="after")
    def _on_demand_samples_from_a_frozen_head(self) -> Self:
        if self.is_on_demand:
            for key, value in (_ON_DEMAND | {"reward": "parsimony", "tune_epochs": 0}).items():
                if self.grid.get(key, [getattr(self, key)]) != [value]:
                    raise KeyProblem(key, f"`outcomes: on_demand` has only `{key}: {value}`")
            if self.start_from:
                raise KeyProblem("start_from", "an arm that asks on demand starts from no other")
            if {*(self.search or ())} - {"steps"}:
                raise KeyProblem("search", "each try would take its own calls; give a list of values instead")
        return self

    @property
    def is_on_demand(self) -> bool:
        return self.outcomes == "on_demand"


class Selection(ArmsSection):
    families: dict[Name, Family] = {}
    """Kinds of question, each with its labelled sequences."""
    suites: dict[Name, Suite]
    """Sets of questions. One has the training questions, and one the dev questions."""
    tools: Tools = Tools()
    """Each tool's settings."""
    library: Library = ["composition", "motifs", "splice", "expert"]
    """The tools to choose from. Bit i of a subset is tool i. For questions from a file, your own by name."""
    libraries: dict[Name, Library] = {}
    """Further libraries, for arms that name one."""
    most_tools: PositiveInt | None = None
    """A selector picks at most this many tools, so a large library can have a small menu."""
    reasoners: dict[Name, Reasoner] = Field(min_length=1)
    """The frozen models that answer questions."""
    reasoner: Name = ""
    """The one whose outcomes give the training rewards, if there are several. The others measure transfer."""
    shuffled_evidence: bool = False
    """Also enumerate test questions with other questions' evidence, for the oracle by luck."""
    shard_size: PositiveInt = 250
    """Questions in one job of the outcome table."""
    reward: Reward = Reward()
    """The rewards' weights."""
    tfidf: bool = True
    """Fit the `tfidf` baseline."""
    training: SelectorArm = SelectorArm()
    """Defaults for every arm."""
    arms: dict[Name, SelectorArm] = {}
    """The selectors to train."""

    @model_validator(mode="wrap")
    @classmethod
    def _fill_in_reasoner_and_library(cls, raw: Any, build: Callable[[Any], Self]) -> Self:
        given = build(raw)
        filled: dict[str, object] = {}
        if not given.reasoner and len(given.reasoners) == 1:
            filled["reasoner"] = next(iter(given.reasoners))
        if "library" not in given.model_fields_set and not given.is_about_dna:
            if not given.tools.own:
                raise KeyProblem("tools.own", "questions from a file need tools of your own")
            filled["library"] = _within_tool_limit(sorted(given.tools.own))
        return given.model_copy(update=filled)._check_references()

    def _check_references(self) -> Self:
        if not self.reasoner:
            raise KeyProblem("reasoner", "this key is required where there are several reasoners")
        require_known("reasoner", "reasoner", self.reasoner, self.reasoners)
        if self.reasoners[self.reasoner].table == "chosen":
            raise KeyProblem(f"reasoners.{self.reasoner}.table", "the training reasoner needs its full table")
        if MAIN in self.libraries:
            raise KeyProblem(f"libraries.{MAIN}", "this name is taken by `selection.library`")
        for name, tools in self.all_libraries().items():
            path = "library" if name == MAIN else f"libraries.{name}"
            if self.has_table(name):
                _require_enumerable(path, self.menu(name))
            for tool in tools:
                require_known(path, "tool", tool, self.tools.names())
                if tool not in self.tools.own and any(s.loader == "file" for s in self.suites.values()):
                    raise KeyProblem(path, f"{tool!r} reads DNA, and questions from a file have no sequences")
        for name, suite in self.suites.items():
            for family in suite.families:
                require_known(f"suites.{name}.families", "family", family, self.families)
        for split in ("train", "dev"):
            if len(found := self.suites_with(split)) != 1:
                raise KeyProblem("suites", f"exactly one suite needs {split} questions, not {len(found)}")
        if not self.suites_with("test"):
            raise KeyProblem("suites", "no suite has test questions")
        for name, arm in self.arms.items():
            require_known(f"arms.{name}.library", "library", arm.library, self.all_libraries())
            if arm.most_calls and not arm.is_on_demand:
                raise KeyProblem(f"arms.{name}.most_calls", "this is for `outcomes: on_demand`")
            if arm.is_on_demand and len(self._ways_of_grading()) > 1:
                raise KeyProblem(
                    f"arms.{name}.outcomes",
                    "one job answers train and dev, so their suites must be read and graded alike",
                )
        if self.shuffled_evidence and not self.has_table(MAIN):
            raise KeyProblem(
                "shuffled_evidence", "this needs the outcome table, and every arm asks on demand"
            )
        self.check_comparisons(
            self.arms,
            [method_name(role, name) for name in self.all_libraries() for role in self.baselines(name)],
        )
        return self

    def _ways_of_grading(self) -> set[tuple[object, ...]]:
        suites = (self.suites[self.suites_with(split)[0]] for split in ("train", "dev"))
        return {(one.loader == "file", one.grader, one.tolerance, one.decimal) for one in suites}

    def all_libraries(self) -> dict[str, list[str]]:
        return {MAIN: self.library, **self.libraries}

    def menu(self, library: str) -> SubsetMenu:
        """A limit that leaves out no subset counts as none."""
        tools = len(self.all_libraries()[library])
        return SubsetMenu(tools, self.most_tools if (self.most_tools or tools) < tools else None)

    def has_table(self, library: str) -> bool:
        """Unless all its arms ask on demand."""
        return {arm.is_on_demand for arm in self.arms.values() if arm.library == library} != {True}

    def baselines(self, library: str) -> list[str]:
        return [*BASELINES, *["tfidf"] * self.has_tfidf] if self.has_table(library) else [*SEARCHED]

    def suites_with(self, split: str) -> list[str]:
        return sorted(name for name, suite in self.suites.items() if suite.has(split))

    def shards(self, suite: str, split: str) -> int:
        """One for a file whose size the config does not give."""
        counts = self.suites[suite].questions
        return 1 if counts is None else ceil(getattr(counts, split) / self.shard_size)

    @property
    def is_about_dna(self) -> bool:
        return any(suite.loader != "file" for suite in self.suites.values())

    @property
    def has_tfidf(self) -> bool:
        return self.tfidf and "tfidf" not in self.arms

    def costs(self, library: str) -> dict[str, list[float]]:
        """The key `costs` of a job's settings; empty where all tools cost the same."""
        costs = list(map(self.tools.cost, self.all_libraries()[library]))
        return {} if len(set(costs)) == 1 and costs[0] else {"costs": costs}

    def has_full_table(self, reasoner: str) -> bool:
        return reasoner == self.reasoner or self.reasoners[reasoner].table == "full"

    def reward_of(self, arm: SelectorArm) -> dict[str, Any]:
        """The name of an arm's reward, and that reward's one weight."""
        if arm.reward == "differential":
            return {"name": arm.reward, "weight": self.reward.format}
        return {
            "name": arm.reward,
            "weight": self.reward.parsimony if arm.parsimony is None else arm.parsimony,
        } | self.costs(arm.library)
