"""Copies the study's records and config into a pack."""

from collections import deque
from pathlib import Path

from fullgroup.errors import UserError
from fullgroup.pipeline.job import Job
from fullgroup.pipeline.provenance import Provenance
from fullgroup.store.pack import PackSettings, write_pack
from fullgroup.store.records import read_batches


def main(job: Job[PackSettings]) -> None:
    made = Provenance(job.planned.root)
    for record, path in zip(job.settings.records, job.inputs["records"], strict=True):
        deque(read_batches(path), maxlen=0)  # names one that is damaged
        names = {name for stamp in made.stamps(path.as_posix()) for name in (stamp.key, stamp.fingerprint)}
        if names.isdisjoint(job.runtime["names"][record.path]):
            raise UserError(f"the record {path} was made with other settings or code; run the study again")
    write_pack(job.settings, Path(job.planned.root), job.outputs["manifest"].parent)
