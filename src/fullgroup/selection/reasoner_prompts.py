"""What the reasoner reads, and how its letter is read back."""

import re
from collections.abc import Mapping, Sequence

from fullgroup.models.prompts.templates import chat, shipped
from fullgroup.selection.questions import Question
from fullgroup.selection.wording import LETTERS, question_values, sequence_names

LEAD_IN = "The answer is"

Evidence = Mapping[str, Sequence[str]]
"""Each chosen tool's entries, one for each sequence, in library order."""


def reasoner_prompt(
    question: Question, evidence: Evidence, mode: str, bases: int | None, template: str | None = None
) -> list[dict[str, str]]:
    """A tool that had nothing to say is left out."""
    values = question_values(question, bases, lettered=mode == "letter") | {
        "evidence": [(tool, list(entries)) for tool, entries in evidence.items() if any(entries)],
        "sequence_names": sequence_names(question),
        "answer": "free" if question.shape == "free" else mode,
        "dna": bool(question.sequences),
    }
    return chat(template or shipped("reasoner"), values)


def after_thinking(reply: str) -> str:
    """Nothing, if the thought never ended."""
    text = reply.rpartition("</think>")[2].strip()
    return "" if "<think>" in text else text


def parse_letter(reply: str, options: Sequence[str]) -> int | None:
    """The option that a reply names by letter. The article in "A donor site" names none."""
    text = after_thinking(reply)
    letters = LETTERS[: len(options)]
    letter = f"([{letters}])"
    patterns = [
        rf"(?i:answer)\W*(?:is\W*)?(?:(?i:option)\W*)?{letter}\b(?! (?!because|since|as )[a-z])",
        rf"^\W*(?:(?i:option)\W*)?(?i:{letter})(?:\W*$|\s*[.):,*\]\n-])",
        *(rf"\b({name})\W+(?i:{re.escape(option)})" for name, option in zip(letters, options, strict=True)),
        rf"(?i:option)\W*{letter}\b",
        rf"[(*{{]{letter}[)*}}]",
        rf"(?:^|\bis ){letter}(?: is\b| because\b|\W*$)",
    ]
    for pattern in patterns:
        if found := re.search(pattern, text):
            return letters.index(found[1].upper())
    return None
