"""Lets a study go on from a pack's records, without the work that made them.

`restore_pack` puts records in place, and files a copy under their job's fingerprint. Every later plan
replaces a job that has such copies by `restore_record`, which has no inputs, so Snakemake looks no further.
"""

import shutil
from collections.abc import Iterator
from dataclasses import asdict, dataclass
from pathlib import Path

from fullgroup.errors import UserError
from fullgroup.pipeline.claims import Claim
from fullgroup.pipeline.plan import Plan
from fullgroup.pipeline.planned import ANALYSIS, PlannedJob
from fullgroup.pipeline.provenance import Provenance, record_header
from fullgroup.store.atomic import atomic
from fullgroup.store.pack import PACKED_KINDS, read_pack
from fullgroup.store.versions.lock import Code

RULE = "restore_record"


@dataclass(frozen=True)
class Restored:
    matching: int
    present: int
    unmatched: list[str]

    def __str__(self) -> str:
        lines = [f"{self.matching} records match this study, which had {self.present} of them already."]
        if self.unmatched:
            lines.append(f"{len(self.unmatched)} were made with other settings or code, and are left out:")
            lines += [f"  {path}" for path in self.unmatched[:20]] + ["  ..."] * (len(self.unmatched) > 20)
        return "\n".join(lines)


def restore_pack(plan: Plan, folder: Path, dry_run: bool = False) -> Restored:
    from fullgroup.store.own_ids import hidden_suites, ids_by_digest, reveal_ids
    from fullgroup.store.records import read_provenance

    pack = read_pack(folder)
    # A record that was restored and packed again still names the job that first made it.
    first = {record.path: read_provenance(folder / record.path).get("fingerprint") for record in pack.records}
    packed = {f"{plan.root}/{record.path}": folder / record.path for record in pack.records}
    hidden = {suite for path in packed.values() if not dry_run for suite in hidden_suites(path)}
    named = [plan.record(kind, suite) for suite in sorted(hidden) for kind in ("menus", "questions")]
    ids = ids_by_digest(_made_here(plan, path) for path in named if path in plan.makers)
    made = Provenance(plan.root)
    read_here = (job for job in plan.jobs.values() if job.work.kind == "reading" and made.is_finished(job))
    claims = (Claim.on(plan, job, packed) for job in read_here)
    refuted = {path for claim in claims if not claim.holds(made) for path in claim.records}
    jobs, unmatched = {}, []
    for record in pack.records:
        job = plan.makers.get(path := f"{plan.root}/{record.path}")
        names = {record.fingerprint, first[record.path]}
        if job and path not in refuted and not names.isdisjoint(job.fingerprints):
            jobs[path] = job, record
        else:
            unmatched.append(record.path)
    present = {path for path, (job, _) in jobs.items() if Path(path).exists() and made.is_current(job)}
    # A job that ran here stays what it is.
    own = {path for path in present if all(map(made.is_finished, _with_makers(plan, jobs[path][0])))}
    wanted = [path for path in plan.makers if path in jobs and path not in own and not dry_run]
    for path in wanted:
        job, record = jobs[path]
        with atomic(copy := _copy(plan, job, record.kind)) as temporary:
            shutil.copyfile(folder / record.path, temporary)
            reveal_ids(temporary, ids)
        if not _is_of_an_older_reader(job, copy):
            with atomic(Path(path)) as temporary:
                shutil.copyfile(copy, temporary)
            Provenance(plan.root).accept(job, path)
    return Restored(len(jobs), len(present), unmatched)


def _made_here(plan: Plan, path: str) -> Path:
    """Runs the job that reads a user's file, and those that it needs."""
    from fullgroup.pipeline.job import load_script

    job = plan.makers[path]
    for needed in (one for paths in job.inputs.values() for one in paths if one in plan.makers):
        _made_here(plan, needed)
    if not Provenance(plan.root).is_finished(job):
        load_script(job.script)(job)
        Provenance(plan.root).certify(job)
    return Path(path)


def _is_of_an_older_reader(job: PlannedJob, copy: Path) -> bool:
    return job.goes_by_key and (record_header(copy) or {}).get("key") != job.key


def _with_makers(plan: Plan, job: PlannedJob) -> list[PlannedJob]:
    return [job, *(maker for _, maker in plan.upstream(job))]


def _copy(plan: Plan, job: PlannedJob, kind: str) -> Path:
    """The fingerprint says what a record holds. Its path is added, since two jobs can share one."""
    below = Path(job.outputs[kind]).relative_to(f"{plan.root}/records")
    copies = [Path(plan.root, "restored", fingerprint, below) for fingerprint in job.fingerprints]
    return next(filter(Path.is_file, copies), copies[0])


def apply_restored(plan: Plan, script: Path) -> None:
    if not Path(plan.root, "restored").is_dir():
        return
    restored = {name for name, job in plan.jobs.items() if job.rule != RULE and _has_copies(plan, job)}
    while lacking := _must_run(plan, restored):
        restored -= lacking
    packed = [(job, kind) for job in plan.jobs.values() for kind in PACKED_KINDS & job.outputs.keys()]
    copies = {job.outputs[kind]: copy for job, kind in packed if (copy := _copy(plan, job, kind)).is_file()}
    for job in (job for job in plan.jobs.values() if job.work.kind == "reading"):
        job.runtime["claim"] = asdict(Claim.on(plan, job, copies))
    for name in sorted(restored):
        job = plan.jobs[name]
        # A job whose first output is not packed, such as questions, stays in the plan unused.
        for kind in sorted(PACKED_KINDS & job.outputs.keys()):
            plan.insert(_copy_of(plan, job, kind, script))


def require_weights(plan: Plan, job: PlannedJob) -> None:
    """Training again beside a restored record would give an adapter that its results are not about."""
    for weights in job.inputs["weights"] if job.rule == "export_adapter" else ():
        if (training := plan.job(plan.job(weights).name)).rule == RULE:
            raise UserError(
                f"{job.name} needs checkpoints, and this run was restored from a pack, which has none; "
                f"to train it again, delete {training.runtime['copy']} and {training.name}"
            )


def _has_copies(plan: Plan, job: PlannedJob) -> bool:
    """A job that has already made its other outputs here, such as questions, stays what it is."""
    kinds = PACKED_KINDS & job.outputs.keys()
    others = [path for kind, path in job.outputs.items() if kind not in kinds]
    if not kinds or (others and all(Path(path).exists() for path in others)):
        return False
    copies = [_copy(plan, job, kind) for kind in kinds]
    return all(copy.is_file() and not _is_of_an_older_reader(job, copy) for copy in copies)


def _must_run(plan: Plan, restored: set[str]) -> set[str]:
    """Those of `restored` whose records are not enough for the jobs that are still to run."""
    lacking, seen = set(), set()
    pending = [plan.makers[path] for path in plan.targets if path in plan.makers]
    pending += [job for job in plan.jobs.values() if job.rule == "pack"]
    while pending:
        job = pending.pop()
        if job.name in seen:
            continue
        seen.add(job.name)
        if job.name in restored:
            # Training again may give other weights, and what the old ones did no longer counts.
            if any(trainer.name not in restored for trainer in _trainers(plan, job)):
                lacking.add(job.name)
            continue
        for kind, maker in plan.upstream(job):
            if maker.name in restored and kind not in PACKED_KINDS:
                lacking.add(maker.name)
            pending.append(maker)
        pending += [plan.makers[path] for path in job.after if path in plan.makers]
    return lacking


def _trainers(plan: Plan, job: PlannedJob) -> Iterator[PlannedJob]:
    """The training runs whose adapters a job loads, or whose checkpoints it chooses among."""
    for kind, maker in plan.upstream(job):
        if kind == "training":
            yield maker
        elif kind == "checkpoints":
            yield from _trainers(plan, maker)


def _copy_of(plan: Plan, job: PlannedJob, kind: str, script: Path) -> PlannedJob:
    """It goes by the fingerprints of the job that it stands in for."""
    code = Code.of([f"step.{RULE}"], scripts=script.parent)
    runtime = {"copy": _copy(plan, job, kind).as_posix(), "replaces": job.rule}
    copying = PlannedJob(RULE, str(script), plan.root, {}, {}, {kind: job.outputs[kind]}, ANALYSIS)
    copying.parts, copying.code, copying.tags, copying.runtime = code.parts, code.digest, job.tags, runtime
    copying.key = copying.fingerprint = job.fingerprint
    copying.earlier = {giver: (fingerprint, fingerprint) for giver, (_, fingerprint) in job.earlier.items()}
    return copying
