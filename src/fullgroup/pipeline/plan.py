"""The plan: every job that the workflow's rules make of a study, with its fingerprints."""

from collections.abc import Iterable, Iterator, Mapping
from dataclasses import dataclass, field
from functools import cached_property
from pathlib import Path
from typing import Any

from pydantic import BaseModel

from fullgroup.config.study import Study
from fullgroup.config.training import Training
from fullgroup.errors import UserError
from fullgroup.parts import PARTS
from fullgroup.pipeline.planned import PlannedJob
from fullgroup.pipeline.resources import generates, uses_engine
from fullgroup.store.fingerprint import code_fingerprint, digest

Wildcards = Any
"""Snakemake's namespace of a job's wildcards."""


@dataclass(frozen=True)
class Spec:
    """All that one job gets apart from its files. The fields are explained in `PlannedJob`."""

    settings: BaseModel | Mapping[str, object]
    parts: Mapping[str, str] = field(default_factory=dict)
    modules: Iterable[str] = ()
    tags: Mapping[str, object] = field(default_factory=dict)
    runtime: Mapping[str, object] = field(default_factory=dict)


@dataclass(frozen=True)
class Arm:
    section: str
    task: str
    """Empty outside `tasks`."""
    settings: Training


class Plan:
    def __init__(self, config: Study, root: str | None = None) -> None:
        self.config = config
        self.root = root or config.root.as_posix()
        self.jobs: dict[str, PlannedJob] = {}
        """By their first output. A job comes after those that make its inputs."""
        self.makers: dict[str, PlannedJob] = {}
        self.targets: list[str] = []
        """What plain `snakemake` builds."""
        self._code: dict[tuple[str, ...], str] = {}
        self._runtime = config.pick("compute", "folders")

    @cached_property
    def arms(self) -> dict[str, Arm]:
        """The config's arms, and the points of their grids."""
        return {
            name: Arm(*path.partition(".")[::2], settings)
            for path, listed, arm in self.config.arms()
            for name, settings in {listed: arm, **arm.points(listed)}.items()
        }

    def record(self, kind: str, *parts: object) -> str:
        return f"{self.root}/records/{kind}/{'/'.join(map(str, parts))}.parquet"

    def add(
        self,
        rule: str,
        entry: str,
        outputs: Mapping[str, str],
        spec: Spec,
        inputs: Mapping[str, list[str]] | None = None,
        after: Iterable[str] = (),
    ) -> PlannedJob:
        """Adds a job, after those that make its inputs. It can load the model whose manifest is `model`."""
        given, files = spec.settings, dict(inputs or {})
        used = dict(
            given.model_dump(mode="json", exclude_unset=True) if isinstance(given, BaseModel) else given
        )
        free, modules = self._runtime | dict(spec.runtime), {*spec.modules, *spec.parts.values()}
        if "model" in files:
            model = self.config.models[model_name(files)]
            used["model"], free["model"] = model.identity(generates(used)), model.model_dump(mode="json")
            if uses_engine(used):
                modules.update(PARTS[f"engine.{name}"] for name in model.engines)
        roots = (entry, *sorted(modules))
        if roots not in self._code:
            self._code[roots] = code_fingerprint(roots)
        job = PlannedJob(
            rule, entry, self.root, used, files, dict(outputs), list(roots[1:]), dict(spec.parts)
        )
        job.code, job.after, job.tags, job.runtime = self._code[roots], list(after), dict(spec.tags), free
        upstream = {
            name: [self.makers[path].fingerprint for path in paths if path in self.makers]
            for name, paths in files.items()
        }
        job.fingerprint = digest([job.key, upstream])
        self.insert(job)
        return job

    def insert(self, job: PlannedJob) -> None:
        self.jobs[job.name] = job
        self.makers.update(dict.fromkeys(job.outputs.values(), job))

    def job(self, output: str) -> PlannedJob:
        if output not in self.makers:
            raise UserError(f"this study's config makes no {output}")
        return self.makers[output]

    def upstream(self, job: PlannedJob) -> Iterator[tuple[str, PlannedJob]]:
        """The jobs that make this one's inputs, each with the name of its output."""
        for path in (path for paths in job.inputs.values() for path in paths if path in self.makers):
            maker = self.makers[path]
            yield next(kind for kind, output in maker.outputs.items() if output == path), maker


def model_name(inputs: Mapping[str, list[str]]) -> str:
    return Path(inputs["model"][0]).stem
