"""A tiny study as release a10b953 left it, made by `fixtures/release1/make.py`.

`unpack(folder)` fills the folder, whose paths are all relative, so run from there:

    study.yaml       the config. Selection: the arm `fgpo`, the reasoner `tiny`, which scores, and the
                     transfer reasoner `letters`, which generates. Dining: the arm `full_welfare`.
                     The task `echo`: the arm `policy`. Each arm has seed 0, and checkpoints at steps 2 and 4
    model/, data/    the model and the files that it read
    results/tiny/    records/, checkpoints/, cache/, models/, tables/ and pack/

Logs, figures, the report and `.snakemake/` are left out. The release's shipped configs are in `CONFIGS`.
"""

import tarfile
from pathlib import Path

FIXTURES = Path(__file__).parent / "fixtures/release1"
CONFIGS = FIXTURES / "config"


def unpack(folder) -> Path:
    """Returns the folder."""
    with tarfile.open(FIXTURES / "study.tar.xz") as archive:
        archive.extractall(folder, filter="data")
    return Path(folder)
