"""Users' tasks on public data: `python benchmarks/own_tasks.py {linear,coverage,growth} DATA`.

DATA is a mirror with the files of `config/tasks.yaml`, and has `clinc150/` and `llmrouter/` as published.
"""

import argparse
import json
import sys
import tempfile
import time
from collections import Counter
from concurrent.futures import ProcessPoolExecutor
from multiprocessing import get_context
from pathlib import Path
from resource import RUSAGE_SELF, getrusage

import numpy as np
import yaml
from sklearn.feature_extraction.text import TfidfVectorizer
from sklearn.linear_model import RidgeClassifier, SGDClassifier
from sklearn.naive_bayes import ComplementNB, MultinomialNB
from sklearn.pipeline import make_union
from sklearn.svm import LinearSVC

sys.path.insert(0, str(Path(__file__).resolve().parents[1] / "tests"))

import studies
from fullgroup.store.records import read_rows
from task_files import by_method, planned, save


def linear(data: Path) -> None:
    """`tfidf` on CLINC150, beside plain scikit-learn pipelines, each with its setting chosen on dev."""
    task = yaml.safe_load((studies.REPO / "config/tasks.yaml").read_bytes())["tasks"]["clinc150"]
    task |= {"training": {}, "arms": {}, "comparisons": {}, "most_prompts": None}
    with tempfile.TemporaryDirectory() as folder:
        folders = {"results": f"{folder}/results", "downloads": f"{folder}/downloads", "mirror": str(data)}
        start = time.perf_counter()
        ours = by_method(planned(Path(folder), task, folders=folders))["tfidf"]
    print(f"tfidf: test {ours['mean_reward']:.4f}, in {time.perf_counter() - start:.0f} s", flush=True)

    splits = json.loads((data / "clinc150/data_full.json").read_bytes())
    texts, labels = zip(*(zip(*splits[name], strict=True) for name in ("train", "val", "test")), strict=True)
    words = TfidfVectorizer(ngram_range=(1, 2), sublinear_tf=True)
    letters = TfidfVectorizer(analyzer="char_wb", ngram_range=(2, 5), sublinear_tf=True)
    models = [
        [LinearSVC(C=c, random_state=0) for c in (0.3, 1, 3)],
        [SGDClassifier("log_loss", alpha=alpha, random_state=0) for alpha in (1e-6, 1e-5)],
        [RidgeClassifier(alpha) for alpha in (1,)],
        [bayes(alpha=alpha) for bayes in (MultinomialNB, ComplementNB) for alpha in (0.01, 0.1)],
    ]
    for name, features in (("words", words), ("words and characters", make_union(words, letters))):
        train, dev, test = features.fit_transform(texts[0]), *map(features.transform, texts[1:])
        for settings in models:
            best = max((m.fit(train, labels[0]) for m in settings), key=lambda m: m.score(dev, labels[1]))
            print(f"{name}, {best}: test {best.score(test, labels[2]):.4f}", flush=True)


def coverage(data: Path, draws: int = 100) -> None:
    """LLMRouter with one reward a row. A method's true value is that of its choices on the whole table."""
    rows = [
        (row["question"], split, row["scores"])
        for split in ("train", "test")
        for row in json.loads((data / f"llmrouter/{split}.json").read_bytes())
    ]
    menu, covered = sorted(rows[0][2]), Counter[str]()
    full = np.array([[scores[name] for name in menu] for *_, scores in rows])
    for seed in range(draws):
        rng = np.random.default_rng(seed)
        odds = rng.permutation(np.linspace(1, 3, len(menu))) / (2 * len(menu))
        log = [
            [number, *rows[number][:2], menu[at], full[number, at], odds[at]]
            for number, at in enumerate(rng.choice(len(menu), len(rows), p=odds))
        ]
        with tempfile.TemporaryDirectory() as folder:
            path = save(f"{folder}/log.csv", [["id", "prompt", "split", "candidate", "reward", "p"], *log])
            task = {"path": path, "columns": {"id": "id", "propensity": "p"}, "drop_repeats": True}
            results = by_method(plan := planned(Path(folder), task | {"tfidf": False}))
            choices = read_rows(sorted(Path(plan.root).glob("records/choices/**/*.parquet")))
        for method, row in results.items():
            true = np.mean([full[int(c["question_id"]), c["subset"]] for c in choices if c["arm"] == method])
            covered[method] += row["ci_low"] is not None and bool(row["ci_low"] <= true <= row["ci_high"])
    print(f"of {draws} intervals, these cover the true value: {dict(covered)}")


def _build(data: Path, size: int) -> tuple[float, float]:
    rows = json.loads((data / "clinc150/data_full.json").read_bytes())["train"]
    with tempfile.TemporaryDirectory() as folder:
        numbered = ([f"{rows[n % len(rows)][0]} ({n})", rows[n % len(rows)][1]] for n in range(size))
        plan = planned(Path(folder), {"path": save(f"{folder}/labels.csv", [["prompt", "label"], *numbered])})
        start, before = time.process_time(), getrusage(RUSAGE_SELF).ru_maxrss
        studies.run_here(plan, plan.record("menus", "t"))
        return time.process_time() - start, (getrusage(RUSAGE_SELF).ru_maxrss - before) / 1e6


def growth(data: Path) -> None:
    """Reading, splitting and writing the menus of CLINC150's requests, numbered so that all differ."""
    for size in (15_000, 50_000, 150_000):
        with ProcessPoolExecutor(1, get_context("spawn")) as fresh:
            seconds, gigabytes = fresh.submit(_build, data, size).result()
        print(f"{size:,} rows of 150 labels: {seconds:.1f} s of CPU time, {gigabytes:.2f} GB", flush=True)


if __name__ == "__main__":
    parts = {part.__name__: part for part in (linear, coverage, growth)}
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("part", choices=parts)
    parser.add_argument("data", type=Path)
    arguments = parser.parse_args()
    parts[arguments.part](arguments.data.resolve())
