"""A tiny study as release a10b953 left it, made by `fixtures/release1/make.py`.

`unpack(folder)` fills the folder, whose paths are all relative, so run from there:

    study.yaml       the config. Selection: the arm `fgpo`, the reasoner `tiny`, which scores, and the
                     transfer reasoner `letters`, which generates. Dining: the arm `full_welfare`.
                     The task `echo`: the arm `policy`. Each arm has seed 0, and checkpoints at steps 2 and 4
    model/, data/    the model and the files that it read
    results/tiny/    records/, checkpoints/, cache/, models/, tables/ and pack/

Logs, figures, the report and `.snakemake/` are left out. The release's shipped configs are in `CONFIGS`.
"""

import io
import subprocess
import tarfile
from pathlib import Path

import pytest

COMMIT = "a10b953e83317636160799ecb282b0b129675b65"
FIXTURES = Path(__file__).parent / "fixtures/release1"
CONFIGS = FIXTURES / "config"


def unpack(folder) -> Path:
    """Returns the folder."""
    with tarfile.open(FIXTURES / "study.tar.xz") as archive:
        archive.extractall(folder, filter="data")
    return Path(folder)


def published_pack(folder) -> Path:
    """The release's `published/cpu`, from git's history."""
    command = ["git", "-C", Path(__file__).parents[1], "archive", COMMIT, "published/cpu"]
    if (done := subprocess.run(command, capture_output=True)).returncode:
        pytest.skip(f"this checkout's history lacks {COMMIT}")
    with tarfile.open(fileobj=io.BytesIO(done.stdout)) as archive:
        archive.extractall(folder, filter="data")
    return Path(folder, "published/cpu")
