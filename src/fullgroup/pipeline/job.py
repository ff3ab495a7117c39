"""What a script in workflow/scripts/ is given: named files, typed settings and a place to work."""

import json
import runpy
from collections.abc import Callable
from functools import cached_property
from importlib.metadata import version
from pathlib import Path
from typing import Any, Generic, TypeVar, get_args

from pydantic import BaseModel

from fullgroup.config.models import Model
from fullgroup.models.hub.conditions import what_ran
from fullgroup.models.hub.handle import ModelHandle
from fullgroup.pipeline.attempts import PROGRESS
from fullgroup.pipeline.planned import PlannedJob
from fullgroup.pipeline.provenance import Provenance
from fullgroup.store.fingerprint import digest
from fullgroup.store.records import Row, Rows, read_rows, write_record
from fullgroup.store.workspace import Workspace

Settings = TypeVar("Settings", bound=BaseModel, covariant=True)


class NoSettings(BaseModel):
    """Of a job whose inputs decide everything."""


class Job(Generic[Settings]):
    def __init__(self, planned: PlannedJob, settings: type[Settings]) -> None:
        self.planned = planned
        self.settings = settings.model_validate(planned.settings)
        self.inputs = {name: list(map(Path, paths)) for name, paths in planned.inputs.items()}
        self.outputs = {name: Path(path) for name, path in planned.outputs.items()}
        self.runtime = planned.runtime
        """What shapes no result, and so enters no fingerprint."""
        self.folders = planned.folders

    def input(self, name: str) -> Path:
        """An input that is one file or folder."""
        (path,) = self.inputs[name]
        return path

    def optional_input(self, name: str) -> Path | None:
        return self.input(name) if name in self.inputs else None

    def read(self, name: str) -> list[Row]:
        return read_rows(self.inputs[name])

    def write(self, kind: str, rows: Rows, **facts: Any) -> None:
        """Writes the record of this kind that the rule declares. `facts` join its provenance."""
        names = ("rule", "settings", "parts", "code", "key", "fingerprint")
        provenance = {name: getattr(self.planned, name) for name in names}
        provenance |= {"inputs": self._input_contents, "version": version("fullgroup")}
        if commit := self.runtime.get("commit"):
            provenance["commit"] = commit
        if "model" in self.inputs:
            provenance["model_revision"] = self.model.revision
        engines = self.workspace.engines if "workspace" in vars(self) else set()
        if self.planned.loads_weights or engines:
            dtype = self.runtime["model"]["dtype"] if self.planned.loads_weights else None
            provenance["ran"] = what_ran(dtype, engines)
        write_record(self.outputs[kind], kind, rows, provenance | facts)

    @cached_property
    def model(self) -> ModelHandle:
        """The one whose manifest is the input `model`."""
        return self.model_in("model", self.runtime["model"])

    def model_in(self, name: str, entry: dict[str, Any]) -> ModelHandle:
        """The model of this entry of `models`, whose manifest is the input `name`."""
        manifest = json.loads(self.input(name).read_text())
        model = Model.model_validate(entry)
        return ModelHandle.at(model, manifest["revision"], manifest["origin"], self.folders.models)

    @cached_property
    def workspace(self) -> Workspace:
        """Inputs that were rebuilt with other content get a new folder for the job's state."""
        folder = self.planned.work_folder
        (state := folder / f"state-{digest(self._input_contents)}").mkdir(parents=True, exist_ok=True)
        return Workspace(
            state, self.planned.cache, self.planned.compute, folder / PROGRESS, Path(self.planned.root)
        )

    @cached_property
    def _input_contents(self) -> dict[str, str]:
        return Provenance(self.planned.root).inputs(self.planned)


def load_script(path: str) -> Callable[[PlannedJob], object]:
    """A script has `main(job: Job[ItsSettings])`."""
    main = runpy.run_path(path)["main"]
    (settings,) = get_args(main.__annotations__["job"])
    return lambda planned: main(Job(planned, settings))
