"""Times `fullgroup init --from` and `snakemake` on 600 BANKING77 requests of 12 labels, then with a 13th.

Run it with the Python of an installed wheel. DATA is the mirror folder, and FOLDER a new one.
"""

import argparse
import csv
import os
import random
import shutil
import subprocess
import sys
import time
from collections import Counter
from pathlib import Path


def write_requests(data: Path, path: Path, labels: int) -> None:
    with (data / "banking77/train.csv").open(encoding="utf-8", newline="") as file:
        header, *rows = csv.reader(file)
    names = sorted(name for name, count in Counter(label for _, label in rows).items() if count >= 50)
    random.Random(0).shuffle(names)
    kept = [row for name in names[:labels] for row in [row for row in rows if row[1] == name][:50]]
    with path.open("w", encoding="utf-8", newline="") as file:
        csv.writer(file).writerows([header, *kept])


def timed(title: str, folder: Path, program: str, *arguments: str) -> None:
    start, before = time.perf_counter(), os.times()
    with (folder / f"{title}.log").open("w") as log:
        command = [sys.executable, "-m", program, *arguments]
        if program == "fullgroup":
            command[:3] = [str(Path(sys.executable).with_name(program))]
        subprocess.run(command, cwd=folder, stdout=log, stderr=log, check=True)
    cpu = sum(os.times()[2:4]) - sum(before[2:4])
    print(f"{title}: {time.perf_counter() - start:.1f} s, and {cpu:.1f} CPU seconds", flush=True)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path)
    parser.add_argument("folder", type=Path)
    parser.add_argument("--once", action="store_true", help="add no label")
    args = parser.parse_args()
    args.folder.mkdir(parents=True)
    file, study = args.folder / "requests.csv", args.folder / "study"
    write_requests(args.data, file, 12)
    timed("init", args.folder, "fullgroup", "init", "study", "--from", file.name)
    timed("download", study, "snakemake", "results/requests/models/encoder.json")
    shutil.rmtree(study / "results")
    timed("run", study, "snakemake", "--cores", "2")
    print("Best for" + (study / "run.log").read_text().partition("Best for")[2].partition("\n")[0])
    if not args.once:
        write_requests(args.data, file, 13)
        timed("new_label", study, "snakemake", "--cores", "2")
        print(*(log.read_text() for log in study.glob("results/requests/logs/embed_prompts/*")))


if __name__ == "__main__":
    main()
