"""Builds a suite from a file of questions about anything, with options or with free-text answers."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import asdict, dataclass, replace
from pathlib import Path

from fullgroup.config.question_files import QuestionFile
from fullgroup.config.suites import SPLITS
from fullgroup.errors import UserError
from fullgroup.pipeline.planned import PlannedJob
from fullgroup.readers.answers import answer_indices
from fullgroup.readers.tables import InputRow, InputTable, read_table
from fullgroup.selection.grading import numbers
from fullgroup.selection.questions import Question
from fullgroup.selection.settings import FileDrawing
from fullgroup.selection.wording import LETTERS
from fullgroup.store.data_files import files_of
from fullgroup.store.fingerprint import digest
from fullgroup.tasks.loading import split_in
from fullgroup.tasks.splits import assign_splits, without_repeats

USUAL = {
    "question": ("question", "prompt"),
    "answer": ("answer", "answers"),
    "options": ("options", "choices"),
    "family": ("family",),
    "id": ("question_id", "id"),
    "split": ("split",),
}
ONE_FAMILY = "all"
# A spreadsheet's errors, and negative numbers as accountants and word processors write them.
_NOT_AS_READ = re.compile(r"^#\D|^\(.*\)$|\d-$|^[\u2010-\u2015]|^-[^\d.]")


@dataclass(frozen=True)
class Listed:
    """A question as `tasks.splits` takes it."""

    question: Question
    id: str
    prompt: object
    group: str | None
    split: str | None
    where: str


def build_questions(job: PlannedJob) -> None:
    drawing = job.settings_as(FileDrawing)
    earlier = {digest([row["text"], row["options"]]) for row in job.read("questions")}
    listed = read_questions(files_of(job, drawing.source), drawing.file, drawing.suite, drawing.is_numeric)
    fresh = [one for one in listed if digest(one.prompt) not in earlier]
    kept = without_repeats(fresh)
    removed = {"in_another_suite": len(listed) - len(fresh), "in_a_later_split": len(fresh) - len(kept)}
    where = {"suite": drawing.suite, "family": ONE_FAMILY, "split": "source"}
    job.write("references", [])
    job.write("leakage", [where | {"reason": reason, "removed": count} for reason, count in removed.items()])
    job.write("questions", map(asdict, split_questions(kept, drawing)))


def split_questions(listed: Sequence[Listed], drawing: FileDrawing) -> list[Question]:
    """In an order in which a split's first questions are a random sample of it."""
    counts = drawing.questions
    wanted = [split for split in SPLITS if counts is None or counts[split]]
    if len(wanted) == 1:
        splits = {one.id: one.split or wanted[0] for one in listed}
    else:
        shares = (
            [counts[split] / sum(counts.values()) for split in ("dev", "test")] if counts else [0.15, 0.2]
        )
        splits = assign_splits(listed, shares[0], shares[1], drawing.seed)
    ordered, questions = sorted(listed, key=lambda one: digest([drawing.seed, one.id])), []
    for split in wanted:
        if not (own := [replace(one.question, split=split) for one in ordered if splits[one.id] == split]):
            raise UserError(f"none of the questions of the suite {drawing.suite} is left for {split}")
        questions += own[: counts[split] if counts else None]
    return questions


def read_questions(paths: Sequence[Path], file: QuestionFile, suite: str, is_numeric: bool) -> list[Listed]:
    given = {role: own for role, own in file.columns if isinstance(own, str)}
    names = USUAL | {role: (own,) for role, own in given.items()}
    found: dict[str, Listed] = {}
    for path in paths:
        table = read_table(path, [name for group in names.values() for name in group], file)
        needed = {"question", "answer", *given}
        columns = {
            role: (table.column if role in needed else table.find)(*own) for role, own in names.items()
        }
        for one in _questions(table, columns, file, suite):
            first = found.setdefault(one.id, one)
            if first.question != one.question or (columns["id"] and first is not one):
                raise UserError(f"{one.where}: the question {one.id} is already at {first.where}")
            for answer in (is_numeric and one.question.answers) or ():
                if len(numbers(answer)) != 1 or _NOT_AS_READ.search(answer):
                    raise UserError(
                        f"{one.where}: the grader `numeric` needs one number, written like -1234.5, and "
                        f"the answer is {answer!r:.60}"
                    )
    return list(found.values())


def _questions(
    table: InputTable, columns: dict[str, str | None], file: QuestionFile, suite: str
) -> Iterator[Listed]:
    answer, family, name = str(columns["answer"]), columns["family"], columns["id"]
    each = file.columns.options if isinstance(file.columns.options, list) else []
    options = {row: _options(row, columns["options"], each) for row in table}
    choosing = [row for row in table if options[row]]
    answers = [row.text(answer) for row in choosing]
    places = [row.where for row in choosing]
    indices = answer_indices(answers, [options[row] for row in choosing], places, file.answer_format)
    right = dict(zip(choosing, indices, strict=True))
    for row in table:
        text, own, split = row.text(str(columns["question"])), options[row], split_in(row, columns["split"])
        accepted = None if own else _accepted(row, answer)
        key = row.text(name) if name else digest([text, own, right.get(row), accepted, split])[:16]
        kind = row.label(family) if family else ONE_FAMILY
        shape = "label" if own else "free"
        question = Question(suite, "", key, kind, shape, text, [], own, right.get(row, -1), accepted)
        yield Listed(question, key, [text, own], file.group_by and row.label(file.group_by), split, row.where)


def _options(row: InputRow, column: str | None, each: list[str]) -> list[str]:
    if each:
        cells = [row.get(name) for name in each]
        if None in cells and any(cells[cells.index(None) :]):
            raise row.error(f"the option {each[cells.index(None)]} is empty, and a later one is not")
        options = list(filter(None, cells))
    else:
        options = row.texts(column) if column and str(row.value(column) or "").strip() else []
    if options and not 2 <= len(set(options)) == len(options) <= len(LETTERS):
        raise row.error(
            f"a question has 2 to {len(LETTERS)} different options, as a JSON list or with | between them, "
            f"or else none; got {options!r:.100}"
        )
    return options


def _accepted(row: InputRow, column: str) -> list[str]:
    """Several only as a list: a bar, as in |x|, is text."""
    cell = row.value(column)
    if isinstance(cell, list) or str(cell).lstrip().startswith(('["', "['")):
        if answers := row.texts(column):
            return answers
        raise row.error(f"{column} is empty")
    return [row.text(column)]
