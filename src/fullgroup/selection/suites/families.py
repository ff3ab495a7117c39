"""Builds a suite's questions from families of labelled sequences."""

from math import lcm

from fullgroup.errors import UserError
from fullgroup.randomness import derive_rng
from fullgroup.selection.questions import Question
from fullgroup.selection.suites.leakage import SequenceIndex
from fullgroup.selection.suites.pools import Pool
from fullgroup.selection.suites.settings import FamilySuiteSettings
from fullgroup.store.data_files import Manifests
from fullgroup.store.records import Row


def draw_from_families(
    settings: FamilySuiteSettings, manifests: Manifests, taken: SequenceIndex
) -> tuple[list[Question], list[Row]]:
    """The questions and the references. Their sequences join `taken`."""
    families = sorted(settings.families.items())
    pools = [Pool(settings, name, family.source, manifests, taken) for name, family in families]
    references = []
    for (name, family), pool in zip(families, pools, strict=True):
        own = Pool(settings, name, family.references, manifests, taken) if family.references else pool
        references += own.draw_references(shared=own is pool)
    # Test comes last, so that nothing about it can change the other splits.
    dev, train = (_draw_split(settings, pools, split, 0) for split in ("dev", "train"))
    *_, test = (_draw_split(settings, pools, "test", draw) for draw in range(settings.test_draw + 1))
    return train + dev + test, references


def _draw_split(settings: FamilySuiteSettings, pools: list[Pool], split: str, draw: int) -> list[Question]:
    """Families take turns, so any first rows of a split are as balanced as the whole."""
    name = f"{split}{draw or ''}"
    return [
        _question(settings, pools[row % len(pools)], split, name, row // len(pools))
        for row in range(settings.questions[split])
    ]


def balanced_answer(turn: int, labels: int, options: int) -> tuple[int, int]:
    """The right label and its position: each goes round in turn, and in time every pair comes up."""
    return turn % labels, (turn + turn // lcm(labels, options)) % options


def _question(settings: FamilySuiteSettings, pool: Pool, split: str, name: str, number: int) -> Question:
    suite, family = settings.suite, settings.families[pool.family]
    turn, which = divmod(number, len(family.shapes))
    shape = family.shapes[which]
    count = family.options if shape == "sequence" else min(family.options, len(pool.labels))
    index, answer = balanced_answer(turn, len(pool.labels), count)
    right = pool.labels[index]
    question_id = f"{pool.family}-{name}-{number}"
    wrong = [label for label in pool.labels if label != right]
    order = derive_rng(settings.seed, question_id).permutation(len(wrong))
    labels = [wrong[order[i % len(wrong)]] for i in range(count - 1)]
    labels.insert(answer, right)

    def draw(label: str) -> str:
        if (sequence := pool.draw(label, split)) is None:
            raise UserError(
                f"the suite {suite} ran out of {label!r} sequences of the family {pool.family} after "
                f"{number} of its {split} questions; ask for fewer questions or references, or add data"
            )
        return sequence

    if shape == "label":
        text, sequences, options = family.question, [draw(right)], labels
    else:
        text = family.sequence_question.replace("{label}", right)
        sequences = options = [draw(label) for label in labels]
    return Question(suite, split, question_id, pool.family, shape, text, sequences, options, answer)
