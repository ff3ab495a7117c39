"""The outcome table: whether the reasoner is right on each question with each subset of tools."""

import logging
from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator, Sequence
from functools import cache
from itertools import cycle, islice

from fullgroup.models.hub.handle import ModelHandle
from fullgroup.randomness import derive_seed
from fullgroup.selection.grading import load_grader
from fullgroup.selection.questions import Question
from fullgroup.selection.reasoner import Answer, Case, answer_cases
from fullgroup.selection.settings import OutcomeSettings
from fullgroup.store.records import Row
from fullgroup.store.workspace import Workspace
from fullgroup.subsets import members

log = logging.getLogger(__name__)

Entries = dict[tuple[str, str], list[str]]
"""A tool's entries, by question id and tool."""


def entries_in_split(evidence: Iterable[Row], split: str) -> Entries:
    return {(row["question_id"], row["tool"]): row["entries"] for row in evidence if row["split"] == split}


def speaking(question_id: str, entries: Entries, tools: Sequence[str]) -> int:
    """The subset of the tools that have something to say. No other changes the question's prompt."""
    return sum(1 << bit for bit, tool in enumerate(tools) if any(entries[question_id, tool]))


def shuffle_evidence(questions: Sequence[Question], entries: Entries) -> Entries:
    """Gives each question the evidence of another: one of the same family and size, where there is one."""
    order = sorted(questions, key=lambda question: derive_seed("shuffle", question.question_id))
    alike = defaultdict(list)
    for question in order:
        alike[question.family, len(question.sequences)].append(question.question_id)
    donors = _next_in_ring([question.question_id for question in order])
    for group in alike.values():
        if len(group) > 1:
            donors |= _next_in_ring(group)
    return {
        (name, tool): list(islice(cycle(entries[donors[name], tool]), len(own)))
        for (name, tool), own in entries.items()
    }


def _next_in_ring(names: list[str]) -> dict[str, str]:
    return dict(zip(names, names[1:] + names[:1], strict=True))


def answer_and_grade(
    wanted: Sequence[tuple[Question, int]],
    entries: Entries,
    settings: OutcomeSettings,
    model: ModelHandle,
    workspace: Workspace,
) -> Iterator[Row]:
    """A row of `outcomes` for each question and subset."""
    answers = answer_cases(cases_of(wanted, entries, settings.tools), settings, model, workspace)
    return graded(wanted, answers, entries, settings)


def cases_of(wanted: Sequence[tuple[Question, int]], entries: Entries, tools: Sequence[str]) -> list[Case]:
    return [
        (question, {tool: entries[question.question_id, tool] for tool in members(subset, tools)})
        for question, subset in wanted
    ]


def graded(
    wanted: Sequence[tuple[Question, int]],
    answers: Sequence[Answer],
    entries: Entries,
    settings: OutcomeSettings,
) -> Iterator[Row]:
    for failure, count in Counter(answer.failure for answer in answers if answer.failure).items():
        log.warning("%d of %d replies are marked %s, and are not right", count, len(answers), failure)
    grader = load_grader(settings.grading, settings.decimal)
    labels = settings.model_dump(include={"reasoner", "library", "evidence"})
    heard = cache(lambda question_id: speaking(question_id, entries, settings.tools))
    for (question, subset), answer in zip(wanted, answers, strict=True):
        row = labels | question.key | {"family": question.family, "subset": subset, "answer": answer.option}
        row |= {name: getattr(answer, name) for name in ("input_tokens", "failure", "answered_by")}
        if (shown := subset & heard(question.question_id)) != subset:
            row["shown"] = shown
        if question.answers is None:
            yield row | {"correct": answer.option == question.answer}
        else:
            grade = grader(answer.text, question.answers) if answer.text else 0.0
            yield row | {"correct": grade == 1, "grade": grade}
