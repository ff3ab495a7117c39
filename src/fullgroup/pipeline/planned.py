"""A planned job: all that one rule's run may know, frozen when the study was planned."""

import json
import time
from dataclasses import dataclass, field
from functools import cached_property
from importlib.metadata import version
from pathlib import Path
from typing import TYPE_CHECKING, Any, TypeVar

from pydantic import BaseModel

from fullgroup.config.compute import Compute, Folders
from fullgroup.pipeline.provenance import Provenance
from fullgroup.store.atomic import write_text
from fullgroup.store.fingerprint import digest
from fullgroup.store.interrupts import SaveClock
from fullgroup.store.plugins import load_object

if TYPE_CHECKING:
    from fullgroup.store.records import Row, Rows

Settings = TypeVar("Settings", bound=BaseModel)


@dataclass
class PlannedJob:
    rule: str
    entry: str
    """A script, whose `main` is called with this job; or `module:function`."""
    root: str
    """The study's folder."""
    settings: dict[str, Any]
    """Exactly the settings that shape the result."""
    inputs: dict[str, list[str]]
    outputs: dict[str, str]
    """Paths by record kind. The first names the job."""
    modules: list[str] = field(default_factory=list)
    """Code that the job loads by name. What `entry` imports is found without being listed."""
    parts: dict[str, str] = field(default_factory=dict)
    """Those of `modules` that the entry point asks for by their role."""
    code: str = ""
    fingerprint: str = ""
    """Of settings, code, and the fingerprints of every job upstream."""
    after: list[str] = field(default_factory=list)
    """Files that must exist first, but whose change re-runs nothing."""
    tags: dict[str, Any] = field(default_factory=dict)
    """What the outputs are about (section, arm, seed, split...), by which analysis picks its inputs."""
    runtime: dict[str, Any] = field(default_factory=dict)
    """Settings that do not shape the result: `compute`, `folders`, the model's whole entry."""

    @property
    def name(self) -> str:
        return next(iter(self.outputs.values()))

    @cached_property
    def key(self) -> str:
        """Of the job's own settings and code. With what its inputs hold, it decides the result."""
        return digest([self.rule, self.settings, self.code])

    @cached_property
    def input_contents(self) -> dict[str, str]:
        return Provenance(self.root).inputs(self)

    def settings_as(self, model: type[Settings]) -> Settings:
        return model.model_validate(self.settings)

    def part(self, role: str) -> Any:
        """The function or class that this job was planned with, of several that could take the role."""
        return load_object(self.parts[role])

    @cached_property
    def compute(self) -> Compute:
        return Compute.model_validate(self.runtime.get("compute", {}))

    @cached_property
    def folders(self) -> Folders:
        return Folders.model_validate(self.runtime.get("folders", {}))

    @cached_property
    def _job(self) -> Any:
        from fullgroup.pipeline.job import Job, NoSettings

        return Job(self, NoSettings)

    @property
    def model(self) -> Any:
        return self._job.model

    @property
    def workspace(self) -> Any:
        return self._job.workspace

    @property
    def clock(self) -> SaveClock:
        return self.workspace.clock

    @property
    def cache(self) -> Path:
        return Path(self.folders.cache or Path(self.root, "cache")).expanduser()

    @property
    def work(self) -> Path:
        """The folder that the job holds locked. It is removed when the job succeeds."""
        base = Path(self.folders.work, Path(self.root).name) if self.folders.work else Path(self.root, "work")
        return base.expanduser() / f"{self.rule}-{digest([self.key, self.name.removeprefix(self.root)])}"

    @property
    def failure(self) -> Path:
        """Holds the cause, after an error of the job's own."""
        return self.work / "failure.txt"

    @cached_property
    def state(self) -> Path:
        """Where unfinished work goes. Inputs that were rebuilt with other content get a new folder."""
        folder = self.work / f"state-{digest(self.input_contents)}"
        folder.mkdir(parents=True, exist_ok=True)
        return folder

    def adapters(self, arm: str, seed: int) -> Path:
        """Holds `step-N`, an ordinary PEFT adapter, for each of a run's checkpoints."""
        declared = self.outputs.get("weights") or next(iter(self.inputs.get("weights", ())), None)
        return Path(declared or Path(self.root, "checkpoints", arm, f"seed{seed}"))

    def read(self, name: str) -> "list[Row]":
        from fullgroup.store.records import read_rows

        return read_rows(self.inputs[name])

    def write(self, kind: str, rows: "Rows", **facts: Any) -> None:
        """Writes the declared record of this kind. `facts` join its provenance."""
        from fullgroup.store.records import write_record

        provenance = {
            "rule": self.rule,
            "settings": self.settings,
            "code": self.code,
            "key": self.key,
            "inputs": self.input_contents,
            "fingerprint": self.fingerprint,
            "version": version("fullgroup"),
        }
        if manifests := self.inputs.get("model"):
            provenance["model_revision"] = json.loads(Path(manifests[0]).read_text())["revision"]
        write_record(Path(self.outputs[kind]), kind, rows, provenance | facts)

    def note_saved(self, done: int, total: int, unit: str) -> None:
        """Leaves how far the job has come for `fullgroup status`."""
        note = {"done": done, "total": total, "unit": unit, "time": time.time()}
        write_text(self.work / "progress.json", json.dumps(note))
