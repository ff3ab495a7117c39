"""Builds a suite from a file of questions about anything, with options or with free-text answers."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, replace
from pathlib import Path

from fullgroup.config.question_files import QuestionFile
from fullgroup.config.suites import SPLITS
from fullgroup.errors import UserError
from fullgroup.readers.answers import answer_indices
from fullgroup.readers.tables import InputRow, InputTable, read_table, refuse_unused
from fullgroup.selection.graders.numeric import require_numbers
from fullgroup.selection.questions import Question
from fullgroup.selection.suites.settings import FileSuiteSettings
from fullgroup.selection.wording import LETTERS
from fullgroup.store.fingerprint import digest
from fullgroup.store.records import Row
from fullgroup.tasks.splits import SplitItem, assign_splits, split_in, without_repeats

USUAL_COLUMNS = {
    "question": ("question", "prompt"),
    "answer": ("answer", "answers"),
    "options": ("options", "choices"),
    "family": ("family",),
    "id": ("question_id", "id"),
    "split": ("split",),
}
ONE_FAMILY = "all"


@dataclass(frozen=True)
class FileQuestion(SplitItem):
    """Its `prompt` has the options in no order, so that shuffling them makes no new question."""

    question: Question
    has_own_id: bool = False


def read_file_suite(
    settings: FileSuiteSettings, paths: Sequence[Path], earlier: Iterable[Row]
) -> tuple[list[Question], list[Row], bool]:
    """The questions, less those that `earlier` suites or a later split have; how many those were; and
    whether the ids are the file's own.
    """
    taken = {digest([row["text"], sorted(row["options"])]) for row in earlier}
    listed = read_questions(paths, settings.file, settings.suite, settings.is_numeric)
    fresh = [one for one in listed if digest(one.prompt) not in taken]
    kept = without_repeats(fresh)
    removed = {"in_another_suite": len(listed) - len(fresh), "in_a_later_split": len(fresh) - len(kept)}
    where = {"suite": settings.suite, "family": ONE_FAMILY, "split": "source"}
    leakage = [where | {"reason": reason, "removed": count} for reason, count in removed.items()]
    return split_questions(kept, settings), leakage, any(one.has_own_id for one in kept)


def split_questions(listed: Sequence[FileQuestion], settings: FileSuiteSettings) -> list[Question]:
    """Shuffled, so that a split's first questions are a random sample of it."""
    counts = settings.questions
    wanted = [split for split in SPLITS if counts is None or counts[split]]
    if len(wanted) == 1:
        splits = {one.id: one.split or wanted[0] for one in listed}
    else:
        shares = (
            [counts[split] / sum(counts.values()) for split in ("dev", "test")] if counts else [0.15, 0.2]
        )
        splits = assign_splits(listed, shares[0], shares[1], settings.seed)
    ordered, questions = sorted(listed, key=lambda one: digest([settings.seed, one.id])), []
    for split in wanted:
        if not (own := [replace(one.question, split=split) for one in ordered if splits[one.id] == split]):
            raise UserError(f"none of the questions of the suite {settings.suite} is left for {split}")
        questions += own[: counts[split] if counts else None]
    return questions


def read_questions(
    paths: Sequence[Path], file: QuestionFile, suite: str, is_numeric: bool
) -> list[FileQuestion]:
    given = {role: own for role, own in file.columns if isinstance(own, str)}
    names = USUAL_COLUMNS | {role: (own,) for role, own in given.items()}
    found: dict[str, FileQuestion] = {}
    tables = [read_table(path, [name for group in names.values() for name in group], file) for path in paths]
    refuse_unused(tables)
    for table in tables:
        needed = {"question", "answer", *given}
        columns = {
            role: (table.column if role in needed else table.find)(*own) for role, own in names.items()
        }
        for one in _questions(table, columns, file, suite):
            first = found.setdefault(one.id, one)
            if first.question != one.question or (columns["id"] and first is not one):
                raise UserError(f"{one.where}: the question {one.id} is already at {first.where}")
    if file.answer_format != "auto" and not any(one.question.options for one in found.values()):
        raise UserError(f"{paths[0]}: `answer_format` has no effect, since no question has options")
    if is_numeric:
        answers = [(one.where, answer) for one in found.values() for answer in one.question.answers or ()]
        require_numbers(answers, file.decimal)
    return list(found.values())


def _questions(
    table: InputTable, columns: dict[str, str | None], file: QuestionFile, suite: str
) -> Iterator[FileQuestion]:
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
        accepted = None if own else _accepted(row, answer, file.decimal)
        key = row.text(name) if name else digest([text, own, right.get(row), accepted, split])[:16]
        kind = row.label(family) if family else ONE_FAMILY
        shape = "label" if own else "free"
        question = Question(suite, "", key, kind, shape, text, [], own, right.get(row, -1), accepted)
        group = file.group_by and row.label(file.group_by)
        yield FileQuestion(key, [text, sorted(own)], group, split, row.where, question, bool(name))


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


def _accepted(row: InputRow, column: str, decimal: str | None) -> list[str]:
    """Several only as a list: a bar, as in |x|, is text. A cell that is a number gets the file's mark."""
    cell = row.value(column)
    is_list = isinstance(cell, list) or str(cell).lstrip().startswith(('["', "['"))
    cells, texts = (row.items(column), row.texts(column)) if is_list else ([cell], [row.text(column)])
    if not texts:
        raise row.error(f"{column} is empty")
    return [
        text if isinstance(one, str) else text.replace(".", decimal or ".")
        for one, text in zip(cells, texts, strict=True)
    ]
