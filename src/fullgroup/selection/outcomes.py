"""The outcome table: whether the reasoner is right on each question with each subset of tools."""

import logging
from collections import Counter, defaultdict
from collections.abc import Iterable, Sequence
from itertools import cycle, islice

from fullgroup.pipeline.planned import PlannedJob
from fullgroup.randomness import derive_seed
from fullgroup.selection.grading import load_grader
from fullgroup.selection.questions import Question
from fullgroup.selection.reasoner import Answer, answer_cases
from fullgroup.selection.settings import Answering
from fullgroup.selection.subsets import all_subsets, members

log = logging.getLogger(__name__)

Entries = dict[tuple[str, str], list[str]]
"""A tool's entries, by question id and tool."""


def enumerate_outcomes(job: PlannedJob) -> None:
    """One shard of a full table."""
    settings, (questions, entries) = job.settings_as(Answering), _read(job)
    if settings.evidence == "shuffled":
        entries = shuffle_evidence(questions, entries)
    shard = questions[settings.start : settings.stop]
    subsets = all_subsets(settings.tools)
    _answer(job, [(question, subset) for question in shard for subset in subsets], entries)


def answer_choices(job: PlannedJob) -> None:
    """Only the subsets that some method chose, which is all that a transfer reasoner needs."""
    questions, entries = _read(job)
    chosen = defaultdict(set)
    for row in job.read("choices"):
        chosen[row["suite"], row["question_id"]].add(row["subset"])
    _answer(
        job, [(q, subset) for q in questions for subset in sorted(chosen[q.suite, q.question_id])], entries
    )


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


def _read(job: PlannedJob) -> tuple[list[Question], Entries]:
    split = job.settings_as(Answering).split
    questions = [Question(**row) for row in job.read("questions") if row["split"] == split]
    evidence = (row for row in job.read("evidence") if row["split"] == split)
    return questions, {(row["question_id"], row["tool"]): row["entries"] for row in evidence}


def _answer(job: PlannedJob, wanted: Iterable[tuple[Question, int]], entries: Entries) -> None:
    pairs, settings = list(wanted), job.settings_as(Answering)
    cases = [
        (question, {tool: entries[question.question_id, tool] for tool in members(subset, settings.tools)})
        for question, subset in pairs
    ]
    answers = answer_cases(job, settings.answering, cases)
    for failure, count in Counter(answer.failure for answer in answers if answer.failure).items():
        log.warning("%d of %d replies are marked %s, and are not right", count, len(answers), failure)
    grader = load_grader(settings.grading.grader, settings.grading.tolerance)

    def marked(question: Question, answer: Answer) -> dict[str, object]:
        if question.answers is None:
            return {"correct": answer.option == question.answer}
        grade = grader(answer.text, question.answers) if answer.text else 0.0
        return {"correct": grade == 1, "grade": grade}

    labels = settings.model_dump(include={"reasoner", "library", "evidence", "split"})
    job.write(
        "outcomes",
        (
            labels
            | {"suite": question.suite, "family": question.family, "question_id": question.question_id}
            | {"subset": subset, "answer": answer.option, "input_tokens": answer.input_tokens}
            | marked(question, answer)
            | {"failure": answer.failure, "answered_by": answer.answered_by}
            for (question, subset), answer in zip(pairs, answers, strict=True)
        ),
    )
