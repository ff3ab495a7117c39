"""How jobs grow with a task of labels: `python benchmarks/growth.py ROWS [LABELS] [--baselines]`.

It runs every job on a tiny random model, and prints each job's CPU time and peak memory. To spare
time, a run has 625 updates of one prompt: the shortest that has the default's most checkpoints.
"""

import argparse
import random
import sys
import tempfile
from contextlib import chdir
from pathlib import Path

sys.path.insert(0, str(Path(__file__).resolve().parents[1] / "tests"))

import tiny
from head_jobs import run_jobs


def write_task(path: Path, rows: int, labels: int) -> None:
    """A prompt is a word that mostly gives its label away, and a number that makes it unlike the others."""
    rng, words = random.Random(0), sorted(set(tiny.WORDS.lower().split()[4:]))
    names = [f"{first} {second}" for first in words for second in words][:labels]
    cues = [f"{rng.getrandbits(16):x}" for _ in names]
    with path.open("w") as file:
        file.write("prompt,label\n")
        for row in range(rows):
            cue = cues[row % labels] if rng.random() < 0.9 else rng.choice(cues)
            file.write(f"{cue} {row},{names[row % labels]}\n")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("rows", type=int)
    parser.add_argument("labels", type=int, nargs="?", default=150)
    parser.add_argument("--dev", type=float, default=0.15, help="the share of dev prompts")
    parser.add_argument("--test", type=float, default=0.2, help="the share of test prompts")
    parser.add_argument("--baselines", action="store_true", help="stop after best_fixed")
    parser.add_argument("--folder", type=Path, help="keep the study here")
    args = parser.parse_args()
    with tempfile.TemporaryDirectory() as scratch:
        (folder := (args.folder or Path(scratch)).resolve()).mkdir(exist_ok=True)
        write_task(folder / "rows.csv", args.rows, args.labels)
        tiny.save(folder / "tiny", hidden_size=16, intermediate_size=16, num_hidden_layers=1, head_dim=8)
        arm = {"model": "tiny", "policy": "constrained", "steps": 625, "batch_size": 1, "lora_rank": 2}
        task = {"path": "rows.csv", "dev": args.dev, "test": args.test, "arms": {"fgpo": arm}}
        config = {"study": "growth", "models": {"tiny": {"source": "tiny"}}, "tasks": {"labels": task}}
        with chdir(folder):
            run_jobs(config, *(["choose_task_baselines"] if args.baselines else ["report", "pack"]))


if __name__ == "__main__":
    main()
