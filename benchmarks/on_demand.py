"""A selector that asks on demand, against the same head when it is told the right tools.

    python benchmarks/on_demand.py FOLDER_OF_NLUPP_FOLDS FOLDER_OF_AN_ENCODER

The messages are NLU++'s, and the 20 tools its commonest intents. The reasoner is simulated: a message needs
the tools that its intents name, each needless tool does slight harm, and each outcome is a draw.
"""

import json
import sys
from collections import Counter
from functools import partial
from pathlib import Path

import numpy as np
from sklearn.linear_model import LogisticRegression

from fullgroup.config.models import Model
from fullgroup.config.selection import SelectorArm
from fullgroup.models.encoders.encoder import Encoder
from fullgroup.models.encoders.spec import EncoderSpec
from fullgroup.policies.tool_logits import as_subsets
from fullgroup.randomness import derive_seed
from fullgroup.selection.on_demand.calls import Calls
from fullgroup.selection.on_demand.settings import DemandArm
from fullgroup.selection.on_demand.training import Split, train_on_demand
from fullgroup.subsets import SubsetMenu
from fullgroup.training.settings import SubsetReward

MENU, COST = SubsetMenu(20), 0.02
FOLDS = {"train": range(14), "dev": range(14, 16), "test": range(16, 20)}


def chance(needed, subset, is_strict):
    """A strict reasoner gains nothing until it has every tool that it needs."""
    share = (needed & subset).bit_count() / needed.bit_count() if needed else 1
    return 0.35 + 0.6 * (share == 1 if is_strict else share) - 0.01 * (subset & ~needed).bit_count()


def compare(vectors, needs, is_strict):
    def reasoner(split, wanted):
        return [
            derive_seed(split, q, s) % 1000 < 1000 * chance(needs[split][q], s, is_strict) for q, s in wanted
        ]

    def reward(split, subsets):
        return np.mean(
            [
                chance(n, s, is_strict) - COST * s.bit_count()
                for n, s in zip(needs[split], subsets, strict=True)
            ]
        )

    def earned(split, weight, bias):
        return reward(split, as_subsets(vectors[split] @ weight.T + bias > 0).tolist())

    told = max(told_heads(vectors["train"], needs["train"]), key=lambda head: earned("dev", *head))
    none, right = reward("test", [0] * len(needs["test"])), reward("test", needs["test"])
    print(
        f"strict {is_strict}: none {none:.3f}, the right tools {right:.3f}, told {earned('test', *told):.3f}"
    )
    arm = DemandArm(**SelectorArm(outcomes="on_demand").used())
    parsimony = SubsetReward(name="parsimony", weight=COST * MENU.tools)
    for seed in range(3):
        train, dev = (
            Split(vectors[s], Calls([MENU.whole] * len(needs[s]), partial(reasoner, s)))
            for s in ("train", "dev")
        )
        run = train_on_demand(arm, seed, MENU, parsimony, train, dev)
        calls = train.calls.made / len(needs["train"])
        print(
            f"  seed {seed}: {earned('test', run.weight, run.bias):.3f} with {calls:.1f} calls a question",
            flush=True,
        )


def told_heads(vectors, needs):
    """Logistic regression for each tool. Dev picks its penalty, and its threshold."""
    flags = np.array(needs)[:, None] >> np.arange(MENU.tools) & 1
    for inverse_penalty in (10, 100, 1000):
        fits = [LogisticRegression(C=inverse_penalty, max_iter=500).fit(vectors, own) for own in flags.T]
        for shift in (0, 1, 2, 3):
            yield np.vstack([fit.coef_ for fit in fits]), np.hstack([fit.intercept_ for fit in fits]) + shift


def main(folds, encoder):
    rows = {
        split: [row for fold in own for row in json.loads((folds / f"fold{fold}.json").read_text())]
        for split, own in FOLDS.items()
    }
    counts = Counter(intent for row in rows["train"] for intent in row.get("intents", ()))
    bits = {intent: 1 << bit for bit, (intent, _) in enumerate(counts.most_common(MENU.tools))}
    needs = {s: [sum(bits.get(one, 0) for one in row.get("intents", ())) for row in rows[s]] for s in rows}
    embed = Encoder(encoder, EncoderSpec.of(encoder, Model(source=str(encoder)))).embed
    vectors = {split: embed([row["text"] for row in own]) for split, own in rows.items()}
    for is_strict in (False, True):
        compare(vectors, needs, is_strict)


if __name__ == "__main__":
    main(*map(Path, sys.argv[1:]))
