"""A study as the Snakefile sees it: the validated config, and the plan that is read off the rules."""

import gc
import os
import re
import sys
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from contextvars import ContextVar
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import Any

from snakemake.io import ancient

from fullgroup.config.load import validate
from fullgroup.config.sources import as_written
from fullgroup.config.study import Study
from fullgroup.errors import UserError
from fullgroup.locations import SHIPPED
from fullgroup.pipeline.freshness import MARKER, Freshness
from fullgroup.pipeline.frozen import freeze, thaw
from fullgroup.pipeline.plan import Plan
from fullgroup.pipeline.planned import PlannedJob, Work
from fullgroup.pipeline.provenance import Provenance
from fullgroup.pipeline.reading import RuleReader
from fullgroup.pipeline.restored import apply_restored, require_weights
from fullgroup.pipeline.site import Site
from fullgroup.pipeline.specs.analysis import Results, open_pack
from fullgroup.pipeline.steps import SpecOf, Step
from fullgroup.store.atomic import is_disk_full
from fullgroup.store.pack import Pack

PLANS = "FULLGROUP_PLANS"
# A workflow can load several studies as modules, and every process loads them in the same order.
_loaded: list[tuple[Any, str]] = []


@dataclass
class Inquiry:
    """Asks the Snakefile for a config's plan, with nothing written or run."""

    config: Study
    plan: Plan | None = None


INQUIRY: ContextVar[Inquiry | None] = ContextVar("inquiry", default=None)


@contextmanager
def explained() -> Iterator[None]:
    """Snakemake would show a traceback."""
    try:
        yield
    except (UserError, OSError) as error:
        if INQUIRY.get():
            raise
        is_full = isinstance(error, OSError) and is_disk_full(error)
        sys.exit(
            f"Error: the disk is full ({error}); free space and run again" if is_full else f"Error: {error}"
        )


class Binding:
    def __init__(self, workflow: Any, config: Mapping[str, Any]) -> None:
        self._workflow, self._inquiry = workflow, INQUIRY.get()
        self._steps: list[Step] = []
        self._plans = [path for other, path in _loaded if other is workflow]
        self._is_planning = bool(workflow.is_main_process or PLANS not in os.environ)
        beside = Path(str(workflow.current_basedir), "scripts").absolute()
        self._scripts = beside if beside.is_dir() else SHIPPED / "workflow/scripts"
        self.watch: Callable[[PlannedJob], None] = lambda job: None
        """Hears of each job that Snakemake considers, before its outputs are looked at."""
        with explained():
            self._pack: Pack | None
            if self._is_planning:
                study = self._inquiry.config if self._inquiry else _study(workflow, config)
                self.plan, self._pack = open_pack(study) if study.records else (Plan(study), None)
            else:
                _loaded.append((workflow, os.environ[PLANS].split(os.pathsep)[len(self._plans)]))
                self.plan, self._pack = thaw(_loaded[-1][1]), None
            self.site = Site.of_profile(workflow.resource_settings.default_resources)
        self.config, self.root = self.plan.config, self.plan.root
        if not self._inquiry:
            gc.set_threshold(100_000)  # a large DAG is many lasting objects, and no garbage

    def step(self, work: Work, script: str | None = None, arms: Sequence[str] = (), **specs: SpecOf) -> Step:
        """Declares a rule, by its name and the function that picks its jobs' settings; or twin rules.

        Each runs the script of its own name, unless `script` names another. With `arms` the rule is for
        these alone, and goes before the others that fit.
        """
        self._steps.append(Step(self, specs, work, script, arms))
        return self._steps[-1]

    def has_set_threads(self, rule: str) -> bool:
        return rule in self._workflow.resource_settings.overwrite_threads

    @cached_property
    def results(self) -> Results:
        """The tables and figures that the records allow. Ask once those have been read."""
        return Results(self.plan, self._pack)

    def read(self, rules: Any, *stages: Callable[[], Iterable[str]]) -> None:
        """Adds the jobs that make each stage's files to the plan. A stage may look at those before it."""
        reader = RuleReader(self.plan, self._scripts, self._steps, rules)
        with explained():
            for stage in stages if self._is_planning else ():
                reader.follow(stage())

    def restore(self) -> None:
        """Puts a pack's records in their jobs' places. The targets then have the adapters that can be had."""
        if self._is_planning:
            with explained():
                self.plan.targets = _shown(self.plan)
                apply_restored(self.plan, self._scripts / "restore_record.py")
                self.plan.targets += _trained(self.plan)

    def freeze(self) -> None:
        """From here on, jobs see this plan whatever becomes of the config."""
        if self._is_planning:
            self.plan.targets = list(dict.fromkeys([*_shown(self.plan), *self.plan.targets]))
        if self._inquiry:
            self._inquiry.plan = self.plan
        elif self._is_planning:
            with explained():
                _loaded.append((self._workflow, os.path.relpath(freeze(self.plan))))
            os.environ[PLANS] = os.pathsep.join([*self._plans, _loaded[-1][1]])
        os.environ["FULLGROUP_PYTHON"] = sys.executable

    @cached_property
    def _freshness(self) -> Freshness:
        return Freshness(self.plan, self._workflow.persistence)

    def marker(self, job: PlannedJob) -> str:
        with explained():
            require_weights(self.plan, job)
            self.watch(job)
            is_outdated = self._is_planning and self._freshness.mark(job)
        return MARKER if is_outdated else ancient(MARKER)

    def is_settled(self, job: PlannedJob) -> bool:
        with explained():
            self.watch(job)
            return not self._is_planning or self._freshness.is_settled(job)


def _shown(plan: Plan) -> list[str]:
    jobs = (job for job in plan.jobs.values() if job.rule in ("table", "figure", "pick_best", "report"))
    return [path for job in jobs for path in job.outputs.values()]


def _study(workflow: Any, config: Mapping[str, Any]) -> Study:
    """The command line's files override those that a Snakefile names."""
    given = workflow.config_settings
    files = sorted(workflow.configfiles, key=given.configfiles.__contains__)
    return validate(as_written(config, files, given.config_args or ()))


def _trained(plan: Plan) -> Iterator[str]:
    """Every run's training record, and its adapter unless the run came here without its checkpoints."""
    made, at_hand = Provenance(plan.root), set()
    for job in plan.jobs.values():
        if job.rule == "export_adapter":
            (weights,) = job.inputs["weights"]
            training = plan.job(plan.job(weights).name)
            yield training.name
            is_bare = (
                Path(training.name).exists() and not Path(weights).exists() and made.is_current(training)
            )
            if not (is_bare or training.rule == "restore_record"):
                at_hand.add(job.name)
        elif "adapter" in job.outputs and at_hand.issuperset(job.inputs.get("points", ())):
            at_hand.add(job.outputs["adapter"])
    yield from sorted(at_hand)


def one_of(names: Iterable[str]) -> str:
    """A wildcard constraint."""
    return "|".join(map(re.escape, names)) or "(?!)"
