"""Puts a record that came from a pack in place."""

import shutil

from fullgroup.pipeline.job import Job, NoSettings
from fullgroup.store.atomic import atomic


def main(job: Job[NoSettings]) -> None:
    (record,) = job.outputs.values()
    with atomic(record) as temporary:
        shutil.copyfile(job.runtime["copy"], temporary)
