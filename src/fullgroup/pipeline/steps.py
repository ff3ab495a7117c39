"""What a rule takes from Python: its params, threads, resources and command, as functions of wildcards."""

import json
import os
from collections.abc import Callable, Sequence
from contextlib import suppress
from pathlib import Path
from typing import Any, Protocol

from snakemake.io import ancient
from snakemake.ioflags import before_update

from fullgroup.pipeline import resources
from fullgroup.pipeline.plan import Plan, Spec, Wildcards
from fullgroup.pipeline.planned import PlannedJob, Work
from fullgroup.pipeline.site import Site
from fullgroup.store.fingerprint import canonical

# The shell and `tee` outlive a TERM, a Ctrl-C and a closed terminal, so that the job has time to save.
COMMAND = (
    "trap : TERM INT; printf '%s\\n' {params.settings:q} {params.files:q} "
    '| "$FULLGROUP_PYTHON" -m fullgroup.pipeline.run "$FULLGROUP_PLANS" 2>&1 '
    "| (trap '' TERM INT PIPE; [ -z \"${{FULLGROUP_BRIEF:-}}\" ] || exec >/dev/null; tee -- {log:q})"
)
SpecOf = Callable[[Plan, Wildcards], Spec]


class Context(Protocol):
    """What steps need of a `Binding`."""

    plan: Plan
    site: Site

    def marker(self, job: PlannedJob) -> str: ...

    def is_settled(self, job: PlannedJob) -> bool: ...

    def has_set_threads(self, rule: str) -> bool: ...


class Step:
    """The jobs of one rule, or of a rule and one that inherits from it."""

    command = COMMAND

    def __init__(
        self, study: Context, specs: dict[str, SpecOf], work: Work, script: str | None, arms: Sequence[str]
    ) -> None:
        self._study, self.specs, self.work, self.script, self.arms = study, specs, work, script, arms
        self.waits_for: Callable[[Wildcards], list[str]] = lambda _: []
        self.outputs: dict[str, str] = {}
        """The pattern of each rule's first output, once the rules have been read."""

    def job(self, wildcards: Wildcards) -> PlannedJob:
        plan, paths = self._study.plan, []
        for pattern in self.outputs.values():
            with suppress(KeyError):  # that rule has other wildcards
                paths.append(pattern.format(**wildcards))
        return plan.job(next((path for path in paths if path in plan.makers), paths[0]))

    def settings(self, wildcards: Wildcards, input: Any) -> str:
        """Snakemake re-runs nothing for a param that takes `input`, so provenance alone decides."""
        return canonical(self.job(wildcards).settings)

    def files(self, wildcards: Wildcards, input: Any, output: Any) -> str:
        """The files by their names, as this rule has them, or one that inherits from it."""
        inputs = {name: [files] if isinstance(files, str) else list(files) for name, files in input.items()}
        named = {name: paths for name, paths in inputs.items() if name not in ("provenance", "after")}
        return json.dumps({"job": self.job(wildcards).name, "inputs": named, "outputs": dict(output.items())})

    def provenance(self, wildcards: Wildcards) -> str:
        """A dummy input that forces a re-run of stale outputs."""
        return self._study.marker(self.job(wildcards))

    def after(self, files: Callable[[Wildcards], list[str]]) -> Callable[[Wildcards], list[str]]:
        """Files that the job waits for if it runs, and whose change does not make it run.

        Snakemake overlooks outdated jobs below an `ancient` input whose own job runs, so a finished job
        takes these files as they are.
        """

        def waited_for(wildcards: Wildcards) -> list[str]:
            paths = files(wildcards)
            done = paths and self._study.is_settled(self.job(wildcards))
            return [before_update(ancient(path)) if done and Path(path).exists() else path for path in paths]

        self.waits_for = files
        return waited_for

    def threads(self, wildcards: Wildcards) -> int:
        return resources.threads(self.job(wildcards))

    @property
    def resources(self) -> dict[str, Any]:
        """A value where it is the same for all jobs, since Snakemake is slow to call a function for each."""
        site, asked = self._study.site, {}

        def request(wildcards: Wildcards, attempt: int) -> resources.Request:
            job = self.job(wildcards)
            # Snakemake asks again when it submits the job, by which time its model has been downloaded.
            manifests = (path for name, paths in job.inputs.items() if "model" in name for path in paths)
            if (key := (job.name, attempt, all(map(os.path.exists, manifests)))) not in asked:
                asked[key] = resources.request(job, site, attempt)
                if self._study.has_set_threads(job.rule):  # without this, the executor asks for those
                    asked[key]["cpus_per_task"] = None
            return asked[key]

        def resource(name: str) -> Callable[[Wildcards, int], object]:
            return lambda wildcards, attempt: request(wildcards, attempt)[name]

        return {name: resource(name) for name in sorted(site.varying())} | site.constant()
