"""The frozen reasoner: answers questions from evidence, in words, by letter or by the likeliest option."""

import math
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from functools import partial
from typing import TYPE_CHECKING

from fullgroup.errors import UserError
from fullgroup.models.engines.base import Engine, Failure, Reply, Request
from fullgroup.models.engines.cached import open_engine
from fullgroup.models.engines.failures import FailureCount
from fullgroup.models.engines.thoughts import after_thinking
from fullgroup.models.hub.handle import ModelHandle
from fullgroup.parts import load_part
from fullgroup.progress import progress_bar
from fullgroup.selection.graders.letter import parse_letter
from fullgroup.selection.graders.statements import finished_answer
from fullgroup.selection.questions import Question
from fullgroup.selection.reasoner_prompts import LEAD_IN, Evidence, reasoner_prompt
from fullgroup.selection.settings import ReasonerSettings
from fullgroup.store.workspace import Workspace

if TYPE_CHECKING:
    from fullgroup.models.scoring.scorer import Scorer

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


Advance = Callable[[int], None]
Answering = Callable[[Sequence[Case], Advance], Iterator[Answer]]


def answer_cases(
    cases: Sequence[Case], settings: ReasonerSettings, model: ModelHandle, workspace: Workspace
) -> list[Answer]:
    """Answers come through the cache, so a killed job goes on where it was."""
    with (
        progress_bar("answering", len(cases), "answer") as bar,
        open_reasoner(settings, model, workspace, len(cases)) as answer,
    ):

        def advance(count: int) -> None:
            bar.update(count)
            workspace.note_saved(bar.n, len(cases), "answer")

        return list(answer(cases, advance))


@contextmanager
def open_reasoner(
    settings: ReasonerSettings, model: ModelHandle, workspace: Workspace, expected: int
) -> Iterator[Answering]:
    """For at most `expected` cases, in batches on one loaded model. Each batch ends up in the cache."""
    if settings.answering.answer == "text":
        yield partial(_score_options, load_part("engine", "scorer")(model, workspace), settings)
        return
    limit = settings.answering.limit(model.settings)
    failures = FailureCount(model.settings, expected, f"the reasoner's `max_tokens`, which is {limit:,}")
    with open_engine(model, workspace, failures=failures) as engine:
        yield partial(_generate_answers, engine, limit, settings)


def _generate_answers(
    engine: Engine, limit: int, settings: ReasonerSettings, cases: Sequence[Case], advance: Advance
) -> Iterator[Answer]:
    bases = settings.answering.bases
    for start in range(0, len(cases), _REQUESTS_AT_ONCE):
        batch = cases[start : start + _REQUESTS_AT_ONCE]
        prompts = [reasoner_prompt(*case, "letter", bases, settings.template) for case in batch]
        replies = engine.generate([Request(prompt, limit) for prompt in prompts])
        for (question, _), reply in zip(batch, replies, strict=True):
            yield _read(reply, question)
        advance(len(batch))
    engine.flush()


def _read(reply: Reply, question: Question) -> Answer:
    """A reply that ran into its limit counts only if it had given its answer by then."""
    said = "" if reply.failure else after_thinking(reply.text).lstrip()
    if question.shape == "free":
        option, text = None, finished_answer(said) if reply.truncated else said.rstrip()
    else:
        option, text = parse_letter(said, question.options, reply.truncated), None
    failure = reply.failure or ("cut_off" if reply.truncated and option is None and not text else None)
    return Answer(option, reply.input_tokens, failure, reply.answered_by, text=text)


def _score_options(
    scorer: "Scorer", settings: ReasonerSettings, cases: Sequence[Case], advance: Advance
) -> Iterator[Answer]:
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
        prompt = reasoner_prompt(question, evidence, "text", settings.answering.bases, settings.template)
        options = [f" {option}" for option in question.options]
        menus.append(scorer.renderer.menu(prompt, options, lead_in=LEAD_IN, end=False))
    for (prompt_ids, _), row in zip(menus, scorer.scores(menus, advance=advance), strict=True):
        share = 1 / sum(math.exp(score - max(row)) for score in row)
        yield Answer(row.index(max(row)), len(prompt_ids), probability=share)
