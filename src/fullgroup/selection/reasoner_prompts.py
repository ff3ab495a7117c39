"""What the reasoner reads."""

from collections.abc import Mapping, Sequence

from fullgroup.models.prompts.templates import chat, shipped
from fullgroup.selection.questions import Question
from fullgroup.selection.wording import question_values, sequence_names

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
