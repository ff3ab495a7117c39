"""A question: one row of a `questions` record."""

from dataclasses import dataclass


@dataclass(frozen=True)
class Question:
    suite: str
    split: str
    question_id: str
    family: str
    shape: str
    """`label`: the options are words. `sequence`: they are the sequences. `free`: there are none."""
    text: str
    """The wording, without any sequence."""
    sequences: list[str]
    options: list[str]
    answer: int
    """The index of the right option."""
    answers: list[str] | None = None
    """Those that are accepted, where the answer is free text."""

    @property
    def key(self) -> dict[str, str]:
        """The columns by which other records name it."""
        return {"suite": self.suite, "split": self.split, "question_id": self.question_id}

    @property
    def subjects(self) -> list[str]:
        """What each tool is called on."""
        return self.sequences or [self.text]
