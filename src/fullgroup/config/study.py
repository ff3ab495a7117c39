"""The whole config, and the checks that span its sections."""

from collections.abc import Iterator
from pathlib import Path
from typing import Self

from pydantic import field_validator, model_validator

from fullgroup.config.base import KeyProblem, Name, Section, require_known, without_nulls
from fullgroup.config.compute import Compute, Folders
from fullgroup.config.dining import REFERENCE_AGENTS, Dining
from fullgroup.config.models import Model
from fullgroup.config.selection import BASELINES, CEILINGS, SEARCHED, Selection
from fullgroup.config.starts import check_start
from fullgroup.config.stats import Stats
from fullgroup.config.tables import TableEntry
from fullgroup.config.tasks import Task
from fullgroup.config.training import MenuTraining, Seeds, Training

RESERVED = {*BASELINES, *SEARCHED, *CEILINGS, "silent", "greedy", "ordered", "best_table"}


class Study(Section):
    study: Name = "demo"
    """The folder under `results/`."""
    seeds: Seeds = [0]
    """Every arm is trained once for each."""
    models: dict[Name, Model] = {}
    """Models, under the names that the rest of the config uses."""
    selection: Selection | None = None
    """The tool-selection study."""
    dining: Dining | None = None
    """The dining-philosophers study."""
    tasks: dict[Name, Task] = {}
    """Your own tasks."""
    tables: dict[Name, TableEntry] = {}
    """Your own tables, each a file of SQL over the records."""
    stats: Stats = Stats()
    """Intervals and tests."""
    compute: Compute = Compute()
    """Memory, parallelism and saving."""
    folders: Folders = Folders()
    """Where files go."""
    records: str | None = None
    """A packed study to analyse, in place of running one."""

    @field_validator("tasks", "tables", mode="before")
    @classmethod
    def _null_removes_an_entry(cls, raw: object) -> object:
        return without_nulls(raw)

    @field_validator("tasks")
    @classmethod
    def _a_task_for_each_weight(cls, given: dict[str, Task]) -> dict[str, Task]:
        tasks: dict[str, Task] = {}
        for listed, settings in given.items():
            for name, task in settings.by_weight(listed).items():
                if tasks.setdefault(name, task) is not task:
                    raise KeyProblem(name, "another task's `cost_weight` makes a task of this name too")
        return tasks

    @model_validator(mode="after")
    def _references_resolve(self) -> Self:
        if not (self.selection or self.dining or self.tasks or self.records):
            raise KeyProblem("", "there is nothing to run: add a `selection`, `dining` or `tasks` section")
        seen: dict[str, str] = {}
        for section, name, arm in self.arms():
            path = f"{section}.arms.{name}"
            if name in RESERVED:
                raise KeyProblem(path, f"{name!r} is the name of a baseline")
            if name in seen:
                raise KeyProblem(path, f"{seen[name]} has an arm of this name too")
            seen[name] = section
            if isinstance(arm, MenuTraining) and arm.tune_epochs and not arm.is_head:
                raise KeyProblem(f"{path}.tune_epochs", "this tunes a head's encoder; set `policy: head`")
            if arm.model is None:
                raise KeyProblem(f"{path}.model", f"missing; set it here or in {section}.training")
            self._check_model(f"{path}.model", arm.model, needs_weights=True)
        for section, name in ((section, name) for section, name, arm in self.arms() if arm.start_from):
            check_start(section, name, {n: arm for own, n, arm in self.arms() if own == section}, self.seeds)
        for name, reasoner in (self.selection.reasoners if self.selection else {}).items():
            self._check_model(f"selection.reasoners.{name}.model", reasoner.model, reasoner.answer == "text")
        for path, encoder in (self.selection.tools.model_references() if self.selection else {}).items():
            self._check_model(f"selection.tools.{path}", encoder, needs_weights=True)
        for path, (model, needs_weights) in (self.dining.model_references() if self.dining else {}).items():
            self._check_model(f"dining.{path}", model, needs_weights)
        for path, name in self.dining.agents_named() if self.dining else ():
            self._check_agent(f"dining.{path}", name)
        return self

    def _check_agent(self, path: str, name: str) -> None:
        arms = self.dining.arms if self.dining else {}
        runs = [f"{arm}/{seed}" for arm, settings in arms.items() for seed in self.seeds_of(settings)]
        require_known(path, "agent", name, [*arms, *runs, *REFERENCE_AGENTS, *self.models])
        if path.endswith(".partners") and name in self.models.keys() - arms.keys():
            self._check_model(path, name, needs_weights=True)

    def _check_model(self, path: str, name: str, needs_weights: bool) -> None:
        require_known(path, "model", name, self.models)
        if needs_weights and self.models[name].endpoint:
            raise KeyProblem(
                path, f"{name!r} is an endpoint, which can generate but not be scored or trained"
            )

    def arms(self) -> Iterator[tuple[str, str, Training]]:
        """Every arm, as (its section's path, its name, its settings)."""
        sections = {"selection": self.selection, "dining": self.dining}
        for path, section in (
            sections | {f"tasks.{name}": task for name, task in self.tasks.items()}
        ).items():
            for name, arm in sorted(section.arms.items()) if section else ():
                yield path, name, arm

    def seeds_of(self, arm: Training) -> list[int]:
        return sorted(arm.seeds or self.seeds)

    @property
    def root(self) -> Path:
        return Path(self.folders.results).expanduser() / self.study
