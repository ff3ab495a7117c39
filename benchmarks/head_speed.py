"""A head beside sentence-transformers with a logistic regression, and beside SetFit, on CLINC150.

All run on the same encoder and one thread, and are timed in CPU seconds. Our jobs pay for their imports,
for loading the encoder and for their records; the others do not. Needs `pip install setfit`.
"""

import csv
import json
import os
import statistics
import tempfile
from collections.abc import Callable, Sequence
from contextlib import chdir
from pathlib import Path
from time import process_time
from typing import Any

os.environ["OMP_NUM_THREADS"] = "1"

from sentence_transformers import SentenceTransformer
from sklearn.linear_model import LogisticRegression

from fullgroup import Policy
from fullgroup.models.hub.download import fetch
from head_jobs import ENCODER, parser, run_study

Splits = dict[str, list[list[str]]]
"""Pairs of a request and its label."""


def timed(work: Callable[[], Any]) -> tuple[float, Any]:
    start, result = process_time(), work()
    return process_time() - start, result


def accuracy(chosen: Sequence[str], rows: list[list[str]]) -> float:
    return statistics.fmean(own == label for own, (_, label) in zip(chosen, rows, strict=True))


def texts(rows: list[list[str]]) -> list[str]:
    return [text for text, _ in rows]


def fit_head(name: str, splits: Splits, encoder: str) -> tuple[float, Policy]:
    with Path(f"{name}.csv").open("w", newline="") as file:
        rows = ([*row, split] for split in splits for row in splits[split])
        csv.writer(file).writerows([["prompt", "label", "split"], *rows])
    spent = run_study(name, {"path": f"{name}.csv"}, {}, "train_head", encoder=encoder)
    seconds = spent["embed_prompts"].seconds + spent["train_head"].seconds
    return seconds, Policy.from_pretrained(f"results/{name}/adapters/head/seed0")


def whole(splits: Splits, encoder: str) -> None:
    ours, policy = fit_head("whole", splits, encoder)
    model = SentenceTransformer(encoder, device="cpu")
    theirs, vectors = timed(lambda: model.encode([text for rows in splits.values() for text in texts(rows)]))
    print(f"head {ours:.1f} s; embedding in sentence-transformers {theirs:.1f} s; ratio {ours / theirs:.2f}")
    labels, regression = [label for _, label in splits["train"]], LogisticRegression(C=100, max_iter=1000)
    seconds, _ = timed(lambda: regression.fit(vectors[: len(labels)], labels))
    score = accuracy(regression.predict(vectors[-len(splits["test"]) :]), splits["test"])
    print(f"a logistic regression on those: {seconds:.1f} s more, accuracy {score:.3f}", flush=True)

    def each(text: str) -> tuple[float, float]:
        return timed(lambda: policy.choose([text]))[0], timed(lambda: model.encode([text]))[0]

    ours, theirs = map(statistics.median, zip(*map(each, texts(splits["dev"])[::10]), strict=True))
    print(f"a request: {1e3 * ours:.1f} ms against {1e3 * theirs:.1f} ms; {theirs / ours:.2f} times as fast")


def few(splits: Splits, encoder: str, labels: list[str]) -> None:
    """Ten examples a label. The head has seven to train on and three as dev, and SetFit trains on all ten."""
    from datasets import Dataset
    from setfit import SetFitModel, Trainer, TrainingArguments

    examples = [[row for row in splits["train"] if row[1] == label][::10] for label in labels]
    test = [row for row in splits["test"] if row[1] in labels]
    parts = {"train": slice(7), "dev": slice(7, None)}
    own = {split: [row for rows in examples for row in rows[part]] for split, part in parts.items()}
    ours, policy = fit_head("few", own | {"test": test[::100]}, encoder)
    data = Dataset.from_list([{"text": text, "label": label} for rows in examples for text, label in rows])
    model = SetFitModel.from_pretrained(encoder, device="cpu")
    # An iteration makes two pairs of each example.
    settings = TrainingArguments(
        num_iterations=10, save_strategy="no", report_to="none", show_progress_bar=False
    )
    theirs, _ = timed(Trainer(model, settings, data).train)
    scores = (accuracy(choose(texts(test)), test) for choose in (policy.choose, model.predict))
    print(
        f"{len(labels)} labels: head {ours:.1f} s, SetFit {theirs:.1f} s; {theirs / ours:.1f} times as fast"
    )
    print("accuracy: head {:.3f}, SetFit {:.3f}".format(*scores), flush=True)


def main() -> None:
    arguments = parser(__doc__)
    arguments.add_argument("data", type=Path, help="a folder with clinc150/")
    arguments.add_argument("--only", choices=["whole", "few"])
    args = arguments.parse_args()
    data, domains = (
        json.loads((args.data / f"clinc150/{name}.json").read_text()) for name in ("data_full", "domains")
    )
    splits = {"train": data["train"], "dev": data["val"], "test": data["test"]}
    models = Path(args.folders.get("models", "resources/models")).absolute()
    encoder = str(models / ENCODER / fetch(ENCODER, "main", models))
    with tempfile.TemporaryDirectory() as scratch, chdir(scratch):
        if args.only != "few":
            whole(splits, encoder)
        if args.only != "whole":
            few(splits, encoder, domains["banking"] + domains["credit_cards"])


if __name__ == "__main__":
    main()
