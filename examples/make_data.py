"""Writes the data of the examples `labels`, `costs` and `logs` from the retrievers' searches, and that of
`sequences` from the starter corpus. The labels of the searches are computed."""

import csv
import random
from pathlib import Path

HERE = Path(__file__).parent
RETRIEVERS = {"code": 0.0, "words": 0.0, "spelling": 0.3}
"""With the price that queries.csv has taken off each reward."""
LOGGING_POLICY = [0.25, 0.5, 0.25]


def save(path: Path, rows: list[list[object]]) -> None:
    path.parent.mkdir(exist_ok=True)
    with path.open("w", newline="") as handle:
        csv.writer(handle, lineterminator="\n").writerows(rows)


def write(folder: Path) -> None:
    rng, names = random.Random(0), list(RETRIEVERS)
    labels: list[list[object]] = [["prompt", "label"]]
    ranks: list[list[object]] = [["prompt", *names]]
    log: list[list[object]] = [["prompt", "candidate", "reward", "propensity"]]
    for row in csv.DictReader((HERE / "retrievers/queries.csv").read_text().splitlines()):
        labels.append([row["query"], max(names, key=lambda name: float(row[name]))])
        ranks.append([row["query"], *(round(float(row[name]) + RETRIEVERS[name], 4) for name in names)])
        [(chosen, propensity)] = rng.choices(list(zip(names, LOGGING_POLICY, strict=True)), LOGGING_POLICY)
        log.append([row["query"], chosen, row[chosen], propensity])
    save(folder / "labels/searches.csv", labels)
    save(folder / "costs/ranks.csv", ranks)
    save(folder / "logs/log.csv", log)

    corpus = (HERE.parent / "resources/corpus/taxonomy.tsv").read_text().splitlines()
    sample = list(enumerate(rng.sample(list(csv.DictReader(corpus, delimiter="\t")), 240)))
    save(
        folder / "sequences/labels.csv", [["id", "label"], *([f"read{n}", row["label"]] for n, row in sample)]
    )
    (folder / "sequences/reads.fasta").write_text(
        "".join(f">read{n}\n{row['sequence']}\n" for n, row in sample)
    )


if __name__ == "__main__":
    write(HERE)
