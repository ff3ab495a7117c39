"""Builds every table from generated records of ten times the papers' size, one process for each table.

    python benchmarks/tables.py [--scale 10] [--cores N] [--folder DIR] [--only TABLE ...]

As under Snakemake, each core builds one table at a time. Generating the records is not timed.
With `--folder`, they are kept and used again.
"""

import argparse
import os
import subprocess
import sys
import tempfile
import time
from collections import Counter
from concurrent.futures import ThreadPoolExecutor
from functools import partial
from multiprocessing import get_context
from pathlib import Path

import pyarrow.parquet as pq

from fullgroup.config.load import validate
from fullgroup.pipeline.build import build_plan
from fullgroup.pipeline.frozen import freeze

sys.path.insert(0, str(Path(__file__).resolve().parents[1] / "tests"))
import generated_study

GRPO = {"objective": "grpo", "mode": "free", "reward": "differential", "steps": 200, "batch_size": 64}
SELECTORS = {
    "fgpo": {"decoding": ["argmax", "free"]},
    "grpo": GRPO | {"decoding": ["argmax", "free"]},
    "sft": {"objective": "sft"},
    "described": {"objective": "untrained", "tool_names": "described"},
    **{f"dpo_{beta}": {"objective": "dpo", "dpo_beta": beta} for beta in (0.1, 0.3, 0.5)},
    **{f"k_{k}": {"objective": "k_subset", "k": k} for k in (2, 4, 8)},
    **{f"grpo_{size}": GRPO | {"group_size": size} for size in (4, 8, 16, 32)},
    **{f"train_{count}": {"train_questions": count} for count in (500, 1000)},
    "no_parsimony": {"parsimony": 0},
    "more_entropy": {"entropy_bonus": 0.08},
    "sharper": {"temperature": 0.7},
    "smaller": {"model": "model1"},
    "named": {"tool_names": "described"},
    "five_tools": {"library": "five"},
}


def papers(scale):
    """The papers' suites, reasoners, arms and games, with `scale` times their questions and episodes."""
    config = generated_study.config()
    models = [f"model{index}" for index in range(9)]
    sizes = {
        "genomeqa": {"train": 2002, "dev": 492, "test": 3590},
        "genbench": {"test": 1000},
        "bm4": {"test": 1000},
    }
    config |= {"seeds": [0], "stats": {}, "models": {name: {"source": f"example/{name}"} for name in models}}
    config["selection"] |= {
        "suites": {
            name: {"families": ["splice", "motif"], "questions": {k: n * scale for k, n in counts.items()}}
            for name, counts in sizes.items()
        },
        "libraries": {"five": ["composition", "motifs", "splice", "expert", "homology"]},
        "reasoners": {name: {"model": name} for name in models[:5]},
        "reasoner": models[0],
        "shard_size": 250 * scale,
        "training": {"model": models[0], "steps": 500, "checkpoint_every": 25},
        "arms": SELECTORS,
    }
    config["dining"] = {
        "evaluation": {"modes": ["free"], "free": {"rounds": [5, 10], "episodes": 30 * scale}},
        "untrained": {name: {} for name in models},
        "training": {"objective": "grpo", "mode": "free", "reward": "paper"},
        "arms": {"dine_14b": {"model": models[0]}, "dine_8b": {"model": models[1]}},
    }
    return config


def measure(plan_file, job):
    """Wall seconds, CPU seconds and peak megabytes of one job."""
    start = time.perf_counter()
    process = subprocess.Popen([sys.executable, "-m", "fullgroup.pipeline.run", plan_file, job.name])
    _, status, usage = os.wait4(process.pid, 0)
    if status:
        sys.exit(f"{job.name} failed")
    kilobytes = usage.ru_maxrss / 1024 if sys.platform == "darwin" else usage.ru_maxrss
    return time.perf_counter() - start, usage.ru_utime + usage.ru_stime, kilobytes / 1024


def benchmark(scale, only, cores):
    plan = build_plan(validate(papers(scale)))
    if not Path(plan.root).exists():
        # In a process of its own, so that its memory is not inherited by the ones that are measured.
        maker = get_context("spawn").Process(target=generated_study.generate, args=(plan,))
        maker.start()
        maker.join()
    rows = Counter()
    for path in Path(plan.root, "records").rglob("*.parquet"):
        rows[path.relative_to(plan.root).parts[1]] += pq.read_metadata(path).num_rows
    print(", ".join(f"{count:,} {kind}" for kind, count in rows.most_common(4)))
    tables = [job for job in plan.jobs.values() if job.rule == "table"]
    tables = [job for job in tables if not only or job.settings["name"] in only]
    for job in tables:
        Path(job.name).unlink(missing_ok=True)
    build, start = partial(measure, freeze(plan)), time.perf_counter()
    with ThreadPoolExecutor(cores) as pool:
        results = list(pool.map(build, tables))
    seconds = time.perf_counter() - start
    for job, result in zip(tables, results, strict=True):
        print("{:24} {:6.1f} s  {:6.1f} s CPU  {:6.0f} MB".format(job.settings["name"], *result))
    _, cpu, memory = zip(*results, strict=True)
    print(
        f"{len(tables)} tables on {cores} cores: {seconds:.0f} s, {sum(cpu):.0f} s CPU, "
        f"at most {sum(sorted(memory)[-cores:]):.0f} MB at once"
    )


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("--scale", type=int, default=10)
    parser.add_argument("--cores", type=int, default=os.cpu_count())
    parser.add_argument("--folder", type=Path)
    parser.add_argument("--only", nargs="+", metavar="TABLE")
    args = parser.parse_args()
    os.environ["OMP_NUM_THREADS"] = "1"
    with tempfile.TemporaryDirectory() as scratch:
        (args.folder or Path(scratch)).mkdir(parents=True, exist_ok=True)
        os.chdir(args.folder or scratch)
        benchmark(args.scale, args.only, args.cores)
