"""Builds a suite's questions from families of labelled sequences."""

from dataclasses import asdict
from math import lcm

from fullgroup.errors import UserError
from fullgroup.pipeline.planned import PlannedJob
from fullgroup.randomness import derive_rng
from fullgroup.selection.leakage import SequenceIndex
from fullgroup.selection.pools import Pool
from fullgroup.selection.questions import Question
from fullgroup.selection.settings import Drawing


def build_questions(job: PlannedJob) -> None:
    drawing = job.settings_as(Drawing)
    suite, families = drawing.suite, drawing.families
    taken = SequenceIndex.after_earlier_suites(job)
    pools = [Pool(job, family, "source", taken) for family in sorted(families)]
    references = []
    for pool in pools:
        own = Pool(job, pool.family, "references", taken) if families[pool.family].references else pool
        references += own.draw_references(suite, shared=own is pool)
    # Test comes last, so that nothing about it can change the other splits.
    drawn = {split: _draw_split(drawing, pools, split, 0) for split in ("dev", "train")}
    for draw in range(drawing.test_draw + 1):
        drawn["test"] = _draw_split(drawing, pools, "test", draw)
    job.write("references", references)
    job.write("leakage", taken.rows(suite))
    job.write("questions", [asdict(one) for split in ("train", "dev", "test") for one in drawn[split]])


def _draw_split(drawing: Drawing, pools: list[Pool], split: str, draw: int) -> list[Question]:
    """Families take turns, so any first rows of a split are as balanced as the whole."""
    name = f"{split}{draw or ''}"
    return [
        _question(drawing, pools[row % len(pools)], split, name, row // len(pools))
        for row in range(drawing.questions[split])
    ]


def balanced_answer(turn: int, labels: int, options: int) -> tuple[int, int]:
    """The right label and its position: each goes round in turn, and in time every pair comes up."""
    return turn % labels, (turn + turn // lcm(labels, options)) % options


def _question(drawing: Drawing, pool: Pool, split: str, name: str, number: int) -> Question:
    suite, family = drawing.suite, drawing.families[pool.family]
    turn, which = divmod(number, len(family.shapes))
    shape = family.shapes[which]
    count = family.options if shape == "sequence" else min(family.options, len(pool.labels))
    index, answer = balanced_answer(turn, len(pool.labels), count)
    right = pool.labels[index]
    question_id = f"{pool.family}-{name}-{number}"
    wrong = [label for label in pool.labels if label != right]
    order = derive_rng(drawing.seed, question_id).permutation(len(wrong))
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
