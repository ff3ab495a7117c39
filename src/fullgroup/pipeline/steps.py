"""What a rule takes from Python: its params, threads, resources and command, as functions of wildcards."""

import json
from collections.abc import Callable, Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Any

from snakemake.io import ancient
from snakemake.ioflags import before_update

from fullgroup.pipeline import resources
from fullgroup.pipeline.plan import Plan, Spec, Wildcards
from fullgroup.pipeline.planned import PlannedJob
from fullgroup.store.fingerprint import canonical

if TYPE_CHECKING:
    from fullgroup.pipeline.binding import Binding

# The text never changes, or Snakemake would run every job again: paths come by environment. The shell and
# `tee` outlive a TERM, a Ctrl-C and a closed terminal, so that the job has time to save.
_COMMAND = (
    "trap : TERM INT; printf '%s\\n' {{params.settings:q}} {{params.files:q}} "
    '| "$FULLGROUP_PYTHON" -m fullgroup.pipeline.run "$FULLGROUP_PLANS" {{output[0]:q}} {script} 2>&1 '
    "| (trap '' TERM INT PIPE; tee -- {{log:q}})"
)


class Step:
    """The jobs of one rule, which `script` in workflow/scripts runs with the settings that `spec` gives."""

    def __init__(
        self,
        study: "Binding",
        rule: str,
        script: str,
        spec: Callable[[Plan, Wildcards], Spec],
        arms: Sequence[str],
    ) -> None:
        self.arms = arms
        """If there are any, the rule is for these alone, and goes before the others that fit."""
        self._study, self.rule, self.script, self.spec = study, rule, script, spec
        self.command = _COMMAND.format(script=script)
        self.waits_for: Callable[[Wildcards], list[str]] = lambda _: []
        self.output = ""
        """The pattern of the rule's first output, once the rule has been read."""

    def job(self, wildcards: Wildcards) -> PlannedJob:
        return self._study.plan.job(self.output.format(**wildcards))

    def settings(self, wildcards: Wildcards) -> str:
        """One text, since Snakemake misses changes in other kinds of param."""
        job = self.job(wildcards)
        return canonical({"settings": job.settings, "code": job.code})

    def files(self, wildcards: Wildcards, input: Any, output: Any) -> str:
        """The files by their names, as this rule has them, or one that inherits from it."""
        inputs = {name: [files] if isinstance(files, str) else list(files) for name, files in input.items()}
        named = {name: paths for name, paths in inputs.items() if name not in ("provenance", "after")}
        return json.dumps({"job": self.job(wildcards).name, "inputs": named, "outputs": dict(output.items())})

    def provenance(self, wildcards: Wildcards) -> str:
        """A file that counts as newer than the job's outputs just where their provenance is outdated."""
        return self._study.check(self.job(wildcards))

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
            if (key := (*wildcards, attempt)) not in asked:
                asked[key] = resources.request(self.job(wildcards), site, attempt)
            return asked[key]

        def resource(name: str) -> Callable[[Wildcards, int], object]:
            return lambda wildcards, attempt: request(wildcards, attempt)[name]

        # Without `cpus_per_task`, the executor asks for the threads that were set.
        named = set(site.varying()) - ({"cpus_per_task"} if self._study.has_set_threads(self.rule) else set())
        return {name: resource(name) for name in sorted(named)} | site.constant()
