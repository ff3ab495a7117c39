"""A question as text, for the selector and the reasoner alike."""

import re
from string import ascii_uppercase as LETTERS

from fullgroup.selection.questions import Question


def is_negated(wording: str) -> bool:
    """It asks for the option that does not fit."""
    pattern = r"(?<!\bor )\bnot\b|n't\b|\b(except|least|never|lacks?|odd one|differs? from|different from)\b"
    return re.search(pattern, wording, re.IGNORECASE) is not None


def sequence_names(question: Question) -> list[str]:
    if question.shape == "sequence":
        return [f"Option {letter}" for letter in LETTERS[: len(question.sequences)]]
    if len(question.sequences) == 1:
        return ["Sequence"]
    return [f"Sequence {number}" for number in range(1, len(question.sequences) + 1)]


def _middle(sequence: str, bases: int | None) -> str:
    if bases is None or len(sequence) <= bases:
        return sequence
    start = (len(sequence) - bases) // 2
    return sequence[start : start + bases]


def question_values(question: Question, bases: int | None, lettered: bool) -> dict[str, object]:
    """For a template: the wording, the sequences unless `bases` is 0, and the options by letter if asked."""
    named = zip(sequence_names(question), question.sequences, strict=True) if bases != 0 else ()
    options = question.options if lettered and question.shape == "label" else []
    return {
        "question": question.text,
        "sequences": [(name, _middle(sequence, bases)) for name, sequence in named],
        "options": list(zip(LETTERS, options, strict=False)),
    }
