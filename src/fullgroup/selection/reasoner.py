"""The frozen reasoner: answers questions from evidence, in words, by letter or by the likeliest option."""

import math
from collections.abc import Iterator, Sequence
from dataclasses import dataclass

from fullgroup.config.selection import Reasoner
from fullgroup.errors import UserError
from fullgroup.models.engines.base import Failure, Request
from fullgroup.models.engines.cached import open_engine
from fullgroup.pipeline.planned import PlannedJob
from fullgroup.progress import progress_bar
from fullgroup.selection.questions import Question
from fullgroup.selection.reasoner_prompts import (
    LEAD_IN,
    Evidence,
    after_thinking,
    parse_letter,
    reasoner_prompt,
)

Case = tuple[Question, Evidence]

_REQUESTS_AT_ONCE = 1024


@dataclass(frozen=True)
class Answer:
    option: int | None
    """None if the reply names no option."""
    input_tokens: int
    failure: Failure | None = None
    answered_by: str | None = None
    probability: float | None = None
    """Of the option among the options, where they were scored."""
    text: str | None = None
    """The answer to a question without options."""


def answer_cases(job: PlannedJob, reasoner: Reasoner, cases: Sequence[Case]) -> list[Answer]:
    """Answers come through the cache, so a killed job goes on where it was."""
    return list((_by_text if reasoner.answer == "text" else _by_letter)(job, reasoner, cases))


def _by_letter(job: PlannedJob, reasoner: Reasoner, cases: Sequence[Case]) -> Iterator[Answer]:
    template = job.settings.get("template")
    with (
        open_engine(job.model, job.workspace) as engine,
        progress_bar("answering", len(cases), "answer") as bar,
    ):
        for start in range(0, len(cases), _REQUESTS_AT_ONCE):
            batch = cases[start : start + _REQUESTS_AT_ONCE]
            prompts = [reasoner_prompt(*case, "letter", reasoner.bases, template) for case in batch]
            replies = engine.generate([Request(prompt, reasoner.max_tokens) for prompt in prompts])
            for (question, _), reply in zip(batch, replies, strict=True):
                said, is_free = "" if reply.failure else reply.text, question.shape == "free"
                option, text = (
                    (None, after_thinking(said)) if is_free else (parse_letter(said, question.options), None)
                )
                yield Answer(option, reply.input_tokens, reply.failure, reply.answered_by, text=text)
            bar.update(len(batch))
            job.note_saved(start + len(batch), len(cases), "answer")


def _by_text(job: PlannedJob, reasoner: Reasoner, cases: Sequence[Case]) -> Iterator[Answer]:
    from fullgroup.models.scoring.scorer import Scorer

    scorer = Scorer(job.model, job.workspace)
    menus = []
    for question, evidence in cases:
        if question.shape == "free":
            raise UserError(
                f"question {question.question_id} has no options for `answer: text` to score; leave that key "
                "out, and the reasoner writes its answer"
            )
        if question.shape != "label":
            raise UserError(
                f"the options of question {question.question_id} are sequences, and `answer: text` needs "
                "labels; give this reasoner `answer: letter`"
            )
        prompt = reasoner_prompt(question, evidence, "text", reasoner.bases, job.settings.get("template"))
        options = [f" {option}" for option in question.options]
        menus.append(scorer.renderer.menu(prompt, options, lead_in=LEAD_IN, end=False))
    with progress_bar("answering", len(cases), "answer") as bar:

        def advance(count: int) -> None:
            bar.update(count)
            job.note_saved(bar.n, len(cases), "answer")

        scores = scorer.scores(menus, advance=advance)
    for (prompt_ids, _), row in zip(menus, scores, strict=True):
        share = 1 / sum(math.exp(score - max(row)) for score in row)
        yield Answer(row.index(max(row)), len(prompt_ids), probability=share)
