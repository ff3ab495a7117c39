"""Writes the results of each part that has none yet, or whose version in code.lock is not its file's."""

import os
import sys
import tempfile
from pathlib import Path


def main():
    from golden.files import PARTS, outdated_parts, write_golden

    if not (parts := outdated_parts()):
        return
    from golden.runs import golden_runs

    with tempfile.TemporaryDirectory() as folder, golden_runs(Path(folder)) as summary:
        for part in parts:
            write_golden(part, {output: summary(output) for output in PARTS[part]})
            print(f"wrote the results of {part}")


if __name__ == "__main__":
    os.environ.setdefault("OMP_NUM_THREADS", "1")
    sys.path[0] = str(Path(__file__).resolve().parents[1])
    main()
