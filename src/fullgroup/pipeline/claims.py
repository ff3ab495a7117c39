"""A pack has no menus or questions. When they are read again, they must be those that its records had."""

from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import Path

from fullgroup.errors import UserError
from fullgroup.pipeline.plan import Plan
from fullgroup.pipeline.planned import PlannedJob
from fullgroup.pipeline.provenance import Provenance, record_header
from fullgroup.store.fingerprint import digest


@dataclass(frozen=True)
class Claim:
    """What a pack's records say of one reading."""

    held: dict[str, str]
    """What each of its outputs held."""
    records: dict[str, str]
    """Those that follow from it, each with its copy."""

    @classmethod
    def on(cls, plan: Plan, reading: PlannedJob, copies: Mapping[str, Path]) -> "Claim":
        """`copies` are of the pack's records, by their paths in the study."""
        own = set(reading.outputs.values())
        below = set(own)
        held: dict[str, str] = {}
        for job in plan.jobs.values():
            if any(path in below for paths in job.inputs.values() for path in paths):
                below.update(job.outputs.values())
                read = {name: paths[0] for name, paths in job.inputs.items() if len(paths) == 1}
                if job.name in copies and not own.isdisjoint(read.values()):
                    said = (record_header(copies[job.name]) or {}).get("inputs", {})
                    held |= {path: said[name] for name, path in read.items() if path in own and name in said}
        return cls(held, {path: copies[path].as_posix() for path in sorted(below & copies.keys())})

    def holds(self, made: Provenance) -> bool:
        return all(digest([made.content(path)]) == content for path, content in self.held.items())


def require_claim(reading: PlannedJob) -> None:
    """The running plan counts on the restored records, so it cannot go on without them."""
    claim = Claim(**reading.runtime.get("claim", {"held": {}, "records": {}}))
    if not claim.holds(Provenance(reading.root)):
        for path in {*claim.records, *claim.records.values()} - set(reading.outputs.values()):
            Path(path).unlink(missing_ok=True)
        raise UserError(
            f"{reading.name} comes out differently than when the restored pack was made, so the "
            f"{len(claim.records)} records that follow from it no longer count; start again to make them anew"
        )
