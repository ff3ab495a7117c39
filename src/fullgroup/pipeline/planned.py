"""A planned job: all that one rule's run may know, frozen when the study was planned."""

from dataclasses import dataclass, field
from functools import cached_property
from pathlib import Path
from typing import Any, Literal, NamedTuple

from fullgroup.config.compute import Compute, Folders
from fullgroup.store.fingerprint import digest


class Work(NamedTuple):
    """A step's kind of work, and what it asks of a scheduler. These are estimates."""

    kind: Literal["download", "reading", "data", "inference", "training", "analysis"]
    """Only a download may use the network. Only inference and training load weights.

    A new version of a reading mostly gives what the old one gave, and costs little. So it changes no
    fingerprint: the reading runs again, and what comes out decides about the rest."""
    minutes: int = 60
    minutes_per_billion: int = 0
    memory_gb: int = 8
    """Of a job that loads no weights."""


DOWNLOAD, READING, DATA, ANALYSIS = Work("download"), Work("reading"), Work("data"), Work("analysis")
INFERENCE, TRAINING = Work("inference", 60, 15), Work("training", 180, 60)


@dataclass
class PlannedJob:
    rule: str
    script: str
    """Its path."""
    root: str
    """The study's folder."""
    settings: dict[str, Any]
    """Exactly the settings that shape the result."""
    inputs: dict[str, list[str]]
    outputs: dict[str, str]
    """Paths by record kind. The first names the job."""
    work: Work = DATA
    generates: bool = False
    """Its model writes text, and does not only score."""
    processes: int = 1
    parts: dict[str, int | str] = field(default_factory=dict)
    """Those of code.lock that it runs, each with its version or its hash."""
    functions: list[str] = field(default_factory=list)
    """The user's own, as `module:function`."""
    code: str = ""
    """A digest of both."""
    key: str = ""
    """Of its own settings and code. With what its inputs hold, this decides the result."""
    fingerprint: str = ""
    """Of its key, and the fingerprints of every job upstream."""
    goes_by_key: bool = False
    """A reading past version 1, whose fingerprints do not show which version made an output."""
    earlier: dict[str, tuple[str, str]] = field(default_factory=dict)
    """Keys and fingerprints that mean the same as these, by who gave them."""
    after: list[str] = field(default_factory=list)
    """Files that must exist first, but whose change re-runs nothing."""
    tags: dict[str, Any] = field(default_factory=dict)
    """What the outputs are about (section, arm, seed, split...), by which analysis picks its inputs."""
    runtime: dict[str, Any] = field(default_factory=dict)
    """Settings that do not shape the result: `compute`, `folders`, the model's whole entry."""

    def __post_init__(self) -> None:
        self.work = Work(*self.work)  # JSON holds it as a list

    @property
    def name(self) -> str:
        return next(iter(self.outputs.values()))

    @property
    def keys(self) -> list[str]:
        return [self.key, *(key for key, _ in self.earlier.values())]

    @property
    def fingerprints(self) -> list[str]:
        return [self.fingerprint, *(fingerprint for _, fingerprint in self.earlier.values())]

    @property
    def uses_endpoint(self) -> bool:
        return bool(self.runtime.get("model", {}).get("endpoint"))

    @property
    def loads_weights(self) -> bool:
        runs_model = self.work.kind in ("inference", "training") and "model" in self.runtime
        return runs_model and not self.uses_endpoint

    @cached_property
    def compute(self) -> Compute:
        return Compute.model_validate(self.runtime.get("compute", {}))

    @cached_property
    def folders(self) -> Folders:
        return Folders.model_validate(self.runtime.get("folders", {}))

    @property
    def cache(self) -> Path:
        return Path(self.folders.cache or Path(self.root, "cache")).expanduser()

    @cached_property
    def work_folder(self) -> Path:
        """The job holds it locked, and it is removed when the job succeeds."""
        base = Path(self.folders.work, Path(self.root).name) if self.folders.work else Path(self.root, "work")
        name = self.name.removeprefix(self.root)
        folders = [base.expanduser() / f"{self.rule}-{digest([key, name])}" for key in self.keys]
        return next(filter(Path.exists, folders), folders[0])
