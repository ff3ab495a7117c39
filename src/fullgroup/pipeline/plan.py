"""The plan: every job that the workflow's rules make of a study, with its fingerprints."""

from collections.abc import Iterable, Iterator, Mapping
from dataclasses import dataclass, field
from functools import cache, cached_property
from importlib.util import find_spec
from pathlib import Path
from typing import Any

from pydantic import BaseModel

from fullgroup.config.compute import TRACKERS
from fullgroup.config.study import Study
from fullgroup.config.training import Training
from fullgroup.errors import UserError
from fullgroup.pipeline.planned import DATA, PlannedJob, Work
from fullgroup.store.fingerprint import digest
from fullgroup.store.versions.commit import git_commit
from fullgroup.store.versions.lock import Code
from fullgroup.store.versions.releases import earlier_names

Wildcards = Any
"""Snakemake's namespace of a job's wildcards."""


@dataclass(frozen=True)
class Spec:
    """All that one job gets apart from its files. The fields are explained in `PlannedJob`."""

    settings: BaseModel
    """Only the fields that are set count."""
    tags: Mapping[str, object] = field(default_factory=dict)
    parts: Iterable[str] = ()
    """Beside the job's step, and the engines with which it generates."""
    functions: Iterable[str] = ()
    generates: bool = False
    processes: int = 1
    runtime: Mapping[str, object] = field(default_factory=dict)
    work: Work | None = None
    """Where it is not the step's."""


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
        self._code = cache(Code.of)

    @cached_property
    def arms(self) -> dict[str, Arm]:
        """The config's arms, and the points of their grids."""
        return {
            name: Arm(*path.partition(".")[::2], settings)
            for path, listed, arm in self.config.arms()
            for name, settings in {listed: arm, **arm.points(listed)}.items()
        }

    @cached_property
    def _runtime(self) -> dict[str, Any]:
        for name in () if self.config.records else self.config.compute.report_to or ():
            if (module := TRACKERS[name]) and not find_spec(module):
                raise UserError(
                    f"config key compute.report_to: {name} needs the package {module}; install it"
                )
        return self.config.pick("compute", "folders") | {"commit": git_commit()}

    def record(self, kind: str, *parts: object) -> str:
        return f"{self.root}/records/{kind}/{'/'.join(map(str, parts))}.parquet"

    def add(
        self,
        rule: str,
        script: Path,
        outputs: Mapping[str, str],
        spec: Spec,
        inputs: Mapping[str, list[str]] | None = None,
        work: Work = DATA,
    ) -> PlannedJob:
        """Adds a job, after those that make its inputs. It can load the model whose manifest is `model`."""
        settings = spec.settings.model_dump(mode="json", exclude_unset=True)
        # A null setting enters no key, so a new one that nobody has set re-runs nothing.
        stated = spec.settings.model_dump(mode="json", exclude_unset=True, exclude_none=True)
        job = PlannedJob(rule, str(script), self.root, settings, dict(inputs or {}), dict(outputs))
        job.work, job.generates, job.tags = spec.work or work, spec.generates, dict(spec.tags)
        job.functions, job.runtime = sorted(spec.functions), self._runtime | dict(spec.runtime)
        job.processes = spec.processes
        parts = {f"step.{script.stem}", *spec.parts}
        if "model" in job.inputs:
            model = self.config.models[model_name(job.inputs)]
            settings["model"] = stated["model"] = model.identity(job.generates)
            job.runtime["model"] = model.model_dump(mode="json")
            if job.generates and job.work.kind == "inference":  # TRL generates by itself
                parts.update(f"engine.{name}" for name in model.engines)
        code = self._code(frozenset(parts), tuple(job.functions), script.parent)
        job.parts, job.code, job.key = code.parts, code.digest, digest([rule, stated, code.digest])
        makers = {name: list(filter(None, map(self.makers.get, paths))) for name, paths in job.inputs.items()}
        if job.work.kind == "reading":
            code = code.at_first_versions()
            job.goes_by_key = code.parts != job.parts
        above = {name: [maker.fingerprint for maker in makers[name]] for name in makers}
        job.fingerprint = digest([digest([rule, stated, code.digest]), above])
        job.earlier = dict(earlier_names(job, code, stated, self.config, makers))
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

    def behind(self, paths: Iterable[str]) -> list[PlannedJob]:
        """The jobs that make these files and all that they need, each after those that it needs."""
        found: dict[str, PlannedJob] = {}

        def follow(path: str) -> None:
            if (job := self.makers.get(path)) and job.name not in found:
                for needed in [*job.after, *(path for paths in job.inputs.values() for path in paths)]:
                    follow(needed)
                found[job.name] = job

        for path in paths:
            follow(path)
        return list(found.values())


def model_name(inputs: Mapping[str, list[str]]) -> str:
    return Path(inputs["model"][0]).stem
