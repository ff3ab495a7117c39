"""What Snakemake's main process does for a study besides running its jobs.

It starts from the rules' input functions. Those are called before Snakemake locks the folder or looks at an
output, in a module too, and even if there is nothing to do; `onstart` is none of these.
"""

import atexit
import shutil
import sys
from contextlib import ExitStack
from functools import partial
from pathlib import Path
from typing import Any

from snakemake.jobs import Job

from fullgroup.analysis.catalog import FIGURES, TABLES
from fullgroup.analysis.summary import result_of
from fullgroup.errors import UserError
from fullgroup.models.engines.keys import require_keys
from fullgroup.models.hub.download import restore_weights
from fullgroup.pipeline import attempts, previous, queue
from fullgroup.pipeline.binding import Binding
from fullgroup.pipeline.compiler import require_compiler
from fullgroup.pipeline.console import keep_brief
from fullgroup.pipeline.plan import model_name
from fullgroup.pipeline.planned import PlannedJob
from fullgroup.pipeline.provenance import Provenance
from fullgroup.pipeline.restored import restore_pack
from fullgroup.pipeline.session import Session

_runs: dict[str, tuple[Any, ExitStack]] = {}
"""By study. One workflow can load a module twice, and through the API one process can run several."""


class Supervisor:
    def __init__(self, workflow: Any, study: Binding) -> None:
        self._workflow, self._study, self._plan = workflow, study, study.plan
        self._seen: dict[str, PlannedJob] = {}
        self._fetched: set[str] = set()
        self._made = Provenance(self._plan.root)
        study.watch = self.watch
        if workflow.is_main_process and not workflow.dryrun:
            keep_brief(partial(result_of, self._plan.root, self._plan.config))

    @property
    def _acting(self) -> bool:
        """Not a dry run, a `--dag` or the like."""
        return self._workflow.executor_plugin is not None and not self._workflow.dryrun

    def watch(self, job: PlannedJob | None = None) -> None:
        if not self._workflow.is_main_process or (job and job.name in self._seen):
            return
        workflow, earlier = _runs.get(self._plan.root, (None, ExitStack()))
        if workflow is not self._workflow:
            earlier.close()
            _runs[self._plan.root] = self._workflow, (stack := ExitStack())
            self._begin(stack)
        if job:
            self._seen[job.name] = job
            if self._workflow.touch:
                Provenance(job.root).certify(job)
            elif self._acting:
                self._prepare(job)

    def _begin(self, stack: ExitStack) -> None:
        # As with --rerun-incomplete. A job that finished after its Snakemake had died finds its work done.
        self._workflow.dag_settings.force_incomplete = True
        if self._acting:
            atexit.register(stack.close)
            self._take_over(stack)
            stack.callback(self._end)
            self._retry_only_what_was_cut_off(stack)
            self._stop_polling()
            self._set_aside_outdated_results()
        if self._is_asked("restore"):
            print(restore_pack(self._plan, Path(self._plan.root, "pack"), not self._acting), flush=True)

    def _take_over(self, stack: ExitStack) -> None:
        workflow = self._workflow
        on_slurm = workflow.executor_plugin.name == "slurm"
        stack.enter_context(Session(self._plan).run(on_slurm))
        if on_slurm:
            if self._plan.root.startswith("-"):
                raise UserError(
                    "the SLURM executor takes a path that starts with `-` for a flag; "
                    "make folders.results absolute"
                )
            queue.check_site(self._study.site)
            settings, tag = workflow.executor_settings, queue.job_tag(self._plan.root)
            stack.enter_context(queue.remembering(Path(".snakemake/fullgroup/sessions", tag)))
            settings.jobname_prefix = "-".join(filter(None, [settings.jobname_prefix, tag]))
        elif workflow.local_exec and shutil.which("nvidia-smi"):
            workflow.global_resources.setdefault("gpu", 1)  # every job would take the same GPUs

    def _stop_polling(self) -> None:
        """Under a rate limit, each job that ends leaves Snakemake one more wake-up a second, for good."""
        scheduling = self._workflow.scheduling_settings
        if (
            limit := scheduling.max_jobs_per_timespan
        ) and limit.max_jobs / limit.timespan >= 100:  # its default
            scheduling.max_jobs_per_timespan = None

    def _retry_only_what_was_cut_off(self, stack: ExitStack) -> None:
        """Snakemake has one number of retries for a rule, and reads it from a job when that has failed."""
        usual = Job.restart_times

        def retries(job: Job) -> int:
            planned = self._plan.makers.get(next(iter(job.output), ""))
            return 0 if planned and attempts.failure(planned) else usual.fget(job)

        Job.restart_times = property(retries)
        stack.callback(setattr, Job, "restart_times", usual)

    def _is_asked(self, rule: str) -> bool:
        return _names(self._workflow.dag_settings.targets, rule)

    def _is_forced(self, job: PlannedJob) -> bool:
        settings = self._workflow.dag_settings
        forced = {*settings.forcerun, *(settings.targets if settings.forcetargets else ())}
        files = {Path(str(name)).absolute() for name in forced}
        is_named = any(Path(path).absolute() in files for path in job.outputs.values())
        return settings.forceall or is_named or _names(forced, job.rule)

    def _prepare(self, job: PlannedJob) -> None:
        attempts.start_afresh(job)
        whole, forced = all(Path(path).exists() for path in job.outputs.values()), self._is_forced(job)
        if whole and self._made.is_current(job):
            self._made.certify(job)  # from now on it follows what its inputs hold, and lists a folder's files
        if forced:
            previous.forget(job)
        elif whole and job.work.kind != "analysis":
            previous.keep(job)
        if job.rule == "download_model" and self._is_asked("download"):
            self._restore_weights(job.name)
        elif "model" in job.inputs and (forced or not (whole and self._study.is_settled(job))):
            require_keys([self._plan.config.models[model_name(job.inputs)]])
            on_slurm = self._workflow.executor_plugin.name == "slurm"
            require_compiler(job, self._study.site.gpus_per_node if on_slurm else None)
            self._restore_weights(job.inputs["model"][0])

    def _restore_weights(self, manifest: str) -> None:
        """Weights that were deleted, or that `folders.models` left behind, come back and re-run nothing."""
        if manifest not in self._fetched:
            self._fetched.add(manifest)
            if Provenance(self._plan.root).is_finished(self._plan.job(manifest)):
                restore_weights(Path(manifest), Path(self._plan.config.folders.models))

    def _set_aside_outdated_results(self) -> None:
        """Those that the study no longer has. Files of the user's own stay."""
        for folder, names in (("tables", TABLES), ("figures", FIGURES)):
            for path in Path(self._plan.root, folder).glob("*"):
                is_ours = path.stem in names and path.suffix in (".csv", ".md", ".tex", ".png", ".pdf")
                if is_ours and path.as_posix() not in self._plan.makers:
                    (aside := Path(self._plan.root, "outdated", folder)).mkdir(parents=True, exist_ok=True)
                    print(f"This study no longer has {path}; it is now in {aside}/.", file=sys.stderr)
                    path.replace(aside / path.name)

    def _end(self) -> None:
        for job in self._seen.values():
            if cause := attempts.failure(job):
                print(f"{job.rule} failed: {cause}", file=sys.stderr)
        previous.forget_all(self._plan.root, but=self._plan.jobs.values())


def _names(given: Any, rule: str) -> bool:
    """A module's rules have a prefix, and a rule's variant for endpoints a suffix."""
    return any(f"_{name}".removesuffix("_endpoint").endswith(f"_{rule}") for name in map(str, given))
