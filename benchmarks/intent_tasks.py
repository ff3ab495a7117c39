"""Public intent data as rows for the trainer. The folder holds `clinc150/` and `nlupp/` as published."""

import json
from collections import Counter
from itertools import compress, product
from pathlib import Path
from typing import Any, NamedTuple

Row = dict[str, Any]


class Task(NamedTuple):
    train: list[Row]
    tuning: list[Row]
    """Settings are chosen on these."""
    dev: list[Row]
    """The chosen ones are reported on these."""


def _row(text: str, candidates: list[str], rewards: list[float]) -> Row:
    return {"prompt": [{"role": "user", "content": text}], "candidates": candidates, "rewards": rewards}


def intents(folder: Path, domains: tuple[str, ...] | None = None) -> Task:
    """CLINC150, with one right entry. Of each intent: 20 training requests, 5 for dev, and the next 10."""
    data = json.loads((folder / "clinc150/data_full.json").read_bytes())
    by_domain = json.loads((folder / "clinc150/domains.json").read_bytes())
    names = sorted(name for domain in domains or by_domain for name in by_domain[domain])

    def rows(split: str, part: slice) -> list[Row]:
        return [
            _row(text, names, [float(other == name) for other in names])
            for name in names
            for text in [text for text, intent in data[split] if intent == name][part]
        ]

    return Task(rows("train", slice(20)), rows("val", slice(5, 15)), rows("val", slice(5)))


def banking(folder: Path) -> Task:
    return intents(folder, ("banking", "credit_cards"))


def subsets(folder: Path) -> Task:
    """NLU++, graded: any set of the six commonest intents, each by its first word, earns its F1."""
    folds = [json.loads((folder / f"nlupp/fold{fold}.json").read_bytes()) for fold in range(16)]
    counts = Counter(name for fold in folds[:11] for item in fold for name in item.get("intents", ()))
    names = [name for name, _ in counts.most_common(6)]
    sets = [list(compress(names, mask)) for mask in product((0, 1), repeat=len(names))]
    menu = [" ".join(name.split("_")[0] for name in chosen) or "none" for chosen in sets]

    def row(item: Row) -> Row:
        right = set(item.get("intents", ())) & set(names)
        f1 = [2 * len(right & set(s)) / (len(right) + len(s)) if right or s else 1.0 for s in sets]
        return _row(item["text"], menu, f1)

    parts = folds[:11], folds[11:14], folds[14:]
    return Task(*([row(item) for fold in part for item in fold] for part in parts))


TASKS = {"banking": banking, "subsets": subsets}
