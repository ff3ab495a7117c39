"""Tiny studies as two releases left them, made by `fixtures/make.py`.

`unpack(folder, release)` fills the folder. Paths are relative, so run from there. Each has:

    study.yaml       the config. Every arm has seed 0
    model/, data/    the model and the files that it read
    results/tiny/    records/, checkpoints/, cache/, models/, tables/ and pack/; no logs, figures or report

`release1` is a10b953's, whose shipped configs are in `CONFIGS`. Selection has the arm `fgpo`, the reasoner
`tiny`, which scores, and the transfer reasoner `letters`, which generates. Dining has the arm `full_welfare`,
and the task `echo` the arm `policy`. Each arm has checkpoints at steps 2 and 4.

`release2` is 8ea7aec's: `selection`, `tasks`, `dining` and both `*_objectives` of `golden/configs/` as one
study. It also has `own_code.py`, adapters/, .receipts/, and `.snakemake/metadata` for the jobs that Snakemake
ran. Its adapters name their base model as `/tmp/study/model`.
"""

import io
import subprocess
import tarfile
from pathlib import Path

import pytest
import yaml

import studies
from fullgroup.pipeline.provenance import Provenance
from fullgroup.store.pack import name_policies

COMMITS = {
    "release1": "a10b953e83317636160799ecb282b0b129675b65",
    "release2": "8ea7aeca9a766a453454443c75adcfcd2c62b445",
}
FIXTURES = Path(__file__).parent / "fixtures"
CONFIGS = FIXTURES / "release1/config"


def unpack(folder, release="release1") -> Path:
    """Returns the folder. Its config gets `policy: mean`, as the changelog tells users to add."""
    with tarfile.open(FIXTURES / release / "study.tar.xz") as archive:
        archive.extractall(folder, filter="data")
    config = Path(folder, "study.yaml")
    config.write_text(yaml.safe_dump(name_policies(yaml.safe_load(config.read_text())), sort_keys=False))
    return Path(folder)


def published_pack(folder, release="release1", name="cpu") -> Path:
    """One of a release's `published/`, from git's history."""
    command = ["git", "-C", Path(__file__).parents[1], "archive", COMMITS[release], f"published/{name}"]
    if (done := subprocess.run(command, capture_output=True)).returncode:
        pytest.skip(f"this checkout's history lacks {COMMITS[release]}")
    with tarfile.open(fileobj=io.BytesIO(done.stdout)) as archive:
        archive.extractall(folder, filter="data")
    return Path(folder, "published", name)


def read_again(plan):
    """What Snakemake does first under a newer reader: it notes what current jobs read, and reads again."""
    made = Provenance(plan.root)
    jobs = plan.behind(plan.targets)
    for job in filter(made.is_finished, jobs):
        made.certify(job)
    for job in (job for job in jobs if job.work.kind == "reading" and not made.is_finished(job)):
        Path(job.name).unlink(missing_ok=True)
        studies.run_here(plan, job.name)
